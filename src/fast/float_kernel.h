// The fastest tier: a `fused`, `grouped` or RDNA-like unit in 32-bit lanes, for finite data of
// moderate size.
//
// The common exponent is a maximum in 16-bit lanes. A product is exact in fp32; multiplying it by a
// power of two and converting with truncation aligns it; and the sum is a 32-bit integer.
#pragma once

#include <cstdint>
#include <optional>

#include "fast/tile.h"
#include "model/netlist/netlist.h"

namespace mmalab {

struct FloatKernel {
  int lanes = 0;
  int window = 0;      // F
  int floor = 0;       // the least common exponent
  int safe_lanes = 0;  // so many products add up to less than 2^31
  Rounding rounding = Rounding::kTowardZero;
  // The results' grid.
  int frac_bits = 0;
  int min_exponent = 0;
  int max_exponent = 0;

  // The rest is for a grouped unit. Lane i of group g is lane g * group_step + i * lane_step.
  static constexpr int kMostGroups = 8;
  static constexpr int kMergeBits = 24;
  int groups = 0;
  int group_step = 0;
  int lane_step = 1;
  int c_drop = 0;

  // Or for a short block in which c reaches kExtraBitsOfC lower than the products: one sum in one's
  // complement, or two halves that round down.
  enum class Short { kNo, kOnesComplement, kHalves };
  static constexpr int kExtraBitsOfC = 2;
  static constexpr int kShortFloor = -102;  // below every term and every c, with its offset
  Short shape = Short::kNo;
  bool keeps_upper_half = false;  // of an fp32 result
};

// Nothing if the netlist needs more than the kernel has. It must have operand_rules().
std::optional<FloatKernel> float_kernel_for(const Unit& given, const Netlist& netlist);

struct FloatStrip {
  AlignedVector<float> values;
  // In the place and with half the bias of an fp32's exponent field; far below zero for none.
  // A has each twice. B has them in the order that the kernel unpacks.
  AlignedVector<std::int16_t> exponents;
  // Of the weights that are not 0. `most` is infinite if a value is not finite.
  double least = 0;
  double most = 0;
  int lines = kTileRows;  // that are in use; a kernel may skip the other rows of A
};

struct FloatTier {
  // From a strip's doubles, which are zero up to the next multiple of kTileCols.
  void (*pack)(const double* values, const double* weights, std::size_t count, bool is_a,
               FloatStrip& strip);
  // Takes a tile's sums through the blocks from `first` on, but not past `end`. Returns the first
  // block that it has not done: it stops where the sums or the operands are out of its range.
  int (*run)(const FloatKernel& kernel, const FloatStrip& a, const FloatStrip& b, int first,
             int end, double* sums);
};

// Null on a target without the floating-point tiers.
const FloatTier* float_tier();

}  // namespace mmalab
