// Units whose every rounding is one that the processor has: chains of fused multiply-adds in fp32
// or fp64, and trees of fp32 additions. They need no guard, whatever the data.
#pragma once

#include "fast/double_steps.h"

namespace mmalab {

struct IeeeKernel {
  enum class Shape { kFma32, kFma64, kTree32 };

  Shape shape = Shape::kFma32;
  int lanes = 1;
  bool flush_c = false;
  bool flush_products = false;
  bool flush_sums = false;
  bool signed_zero = false;
};

// Nothing if the netlist is not of that kind. It must have operand_rules().
std::optional<IeeeKernel> ieee_kernel_for(const Unit& given, const Netlist& netlist);

// Takes wire 0 through so many blocks.
using RunIeeeKernel = void (*)(const IeeeKernel& kernel, const DoubleTile& tile, int blocks);
// Null on a target without the floating-point tiers.
RunIeeeKernel ieee_kernel();

}  // namespace mmalab
