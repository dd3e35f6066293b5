// A guaranteed bound on the error of a dot product, derived from the netlist.
#pragma once

#include "bounds/upper.h"
#include "matrix/gemm/gemm.h"

namespace mmalab {

inline constexpr std::size_t kDeepestBound = 1 << 16;

// Which operands a bound is for: all finite ones, or those where a, b, c and the scales are normal
// or zero.
enum class OperandSet { kAll, kNormal };

struct BoundQuestion {
  Unit unit;
  std::size_t depth = 1;  // K
  Schedule schedule;
  OperandSet operands = OperandSet::kAll;
  bool has_c = true;  // otherwise c is +0

  // As a 1 x K x 1 product.
  GemmProblem problem_of(const Dot& dot) const;
};

// |d - exact| <= relative * (|c| + sum |a b|) + absolute, if nothing overflows.
struct ErrorBound {
  Losses relative;
  Losses absolute;
  // Nothing overflows while |c| + sum |a b| <= 2^this. Without it, nothing ever does.
  std::optional<int> safe_exponent;
};

// Throws Error, with the reason, for a design that it cannot bound.
ErrorBound derive_bound(const BoundQuestion& question);

// A dot product of zeros.
Dot zero_dot(const Unit& unit, std::size_t depth);

}  // namespace mmalab
