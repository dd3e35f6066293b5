// Which tiers can run a unit on the SIMD target in use, and with what.
#pragma once

#include "fast/float_kernel.h"
#include "fast/ieee_kernel.h"

namespace mmalab {

// What runs one netlist.
struct BlockPlan {
  Netlist netlist;
  bool fits_words = false;
  // The one with a product limit first, if there are two. None if doubles will not do.
  std::vector<DoubleProgram> programs;
  // Whether a result never falls when a sum on the way to it rises. Then a run that rounds down and
  // one that rounds up enclose it, even where doubles are too short.
  bool is_monotone = false;
};

struct UnitPlan {
  // Throws Error if the knobs make no sense together.
  explicit UnitPlan(const Unit& given);

  const BlockPlan& block(std::size_t index) const {
    return index == 0 ? blocks.front() : blocks.back();
  }

  Unit unit;
  int scales_per_block = 0;
  // A second one for the blocks after the first, if c has a format of its own.
  std::vector<BlockPlan> blocks;
  // Set if sums are kept in doubles, because a kernel or every block's program can run.
  std::optional<OperandRules> operands;
  std::optional<FloatKernel> float_kernel;
  std::optional<IeeeKernel> ieee;
  // The tiles keep only d between blocks, and only whether it is a NaN. If that will not do, every
  // chain goes to `ref` whole.
  bool runs_on_ref = false;
};

}  // namespace mmalab
