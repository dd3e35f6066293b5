// What every engine does: dot products of any length, as codes in and codes out.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/netlist/unit.h"

namespace mmalab {

// The operands of d = c + sum(a[k] * b[k]).
struct Dot {
  std::vector<Code> a;
  std::vector<Code> b;
  Code c = 0;
  // One for each started run of the unit's scale lanes; empty for an operand without scales.
  std::vector<Code> scale_a;
  std::vector<Code> scale_b;
  // Keys stochastic rounding: the row's index in its set, or the element's in its matrix.
  std::uint64_t position = 0;

  bool operator==(const Dot&) const = default;
};

// Throws Error unless `dot` has as many b as a, at least one, and the scales that the unit needs.
void require_shape(const Dot& dot, const std::optional<BlockScale>& scale);

// One unit, ready to run. An engine serves one thread at a time.
class Engine {
 public:
  virtual ~Engine() = default;

  // d[i] for each dots[i]. Every code must fit its format.
  virtual void evaluate(std::span<const Dot> dots, std::span<Code> d) = 0;

  Code evaluate_one(const Dot& dot) {
    Code d = 0;
    evaluate({&dot, 1}, {&d, 1});
    return d;
  }
};

std::vector<Code> results_of(Engine& engine, std::span<const Dot> dots);

}  // namespace mmalab
