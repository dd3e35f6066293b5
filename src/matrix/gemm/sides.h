// Takes a product's arrays into the formats of its unit.
#pragma once

#include "matrix/gemm/operands.h"
#include "matrix/gemm/schedule.h"

namespace mmalab {

// A, or the transpose of B: K is the last axis of each, and each has at least two.
struct Side {
  Array elements;
  std::optional<Array> scales;
  std::optional<Array> factors;
};

// The unit's block scale over K, which for a sparse A is twice what the unit gets.
std::optional<BlockScale> scale_along_depth(const Unit& unit, const Operands& operands);

// Its arguments outlive it. It throws Error if anything does not fit.
class SideMaker {
 public:
  SideMaker(const Operands& operands, const Unit& unit, const Schedule& schedule,
            const Heartbeat& heartbeat)
      : operands_(operands), unit_(unit), schedule_(schedule), heartbeat_(heartbeat) {}

  // Converts or quantises one operand. It reads the other only for Operands::wanted.
  Side side(bool is_b);
  // Of an array with K last, or of C, only `lines` come out right; none means all.
  Array converted(const Array& source, const Format& format, const CastRule& rule,
                  const std::vector<std::size_t>& lines = {});

  // One for each array whose format was not the unit's, or that has subnormals for it to flush.
  std::vector<ConversionReport> reports;

 private:
  void quantise_side(Side& side, bool is_b, const CastRule& rule);

  const Operands& operands_;
  const Unit& unit_;
  const Schedule& schedule_;
  const Heartbeat& heartbeat_;
};

}  // namespace mmalab
