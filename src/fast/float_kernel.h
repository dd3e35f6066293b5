// The fastest tier: units in 32-bit lanes, for finite data of moderate size.
//
// The common exponent is a maximum in 8-bit lanes. A product is exact in fp32; multiplying it by a
// power of two and converting with truncation aligns it; and the sum is a 32-bit integer. Where a
// sum fits an fp32, fused multiply-adds form it instead.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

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

  // For a grouped unit. Lane i of group g is lane g * group_step + i * lane_step.
  static constexpr int kMostGroups = 8;
  static constexpr int kMergeBits = 24;
  int groups = 0;
  int group_step = 0;
  int lane_step = 1;
  int c_drop = 0;

  enum class Shape {
    kFused,
    kGrouped,
    // Short blocks in which c reaches kExtraBitsOfC lower than the products: one sum in one's
    // complement, or `groups` halves, of two, that round down.
    kOnesComplement,
    kHalves,
    kExactGroups,  // `groups` runs of lanes are added exactly, and their scales are their weights
    kInteger,      // `safe_lanes` products add up to less than 2^24, and d is below 2^max_exponent
    kIeeeSums,
  };
  Shape shape = Shape::kFused;
  static constexpr int kLowestFloor = -99;  // below every term that a kernel accepts
  static constexpr int kExtraBitsOfC = 2;
  static constexpr int kShortFloor = -102;  // below every term and every c, with its offset
  int cut_bits = 0;                         // that are cleared in an fp32 result

  // Whether a fused block's sum fits an fp32 with a bit to spare.
  bool has_narrow_window = false;
  // If not 0, so many fused blocks of `lanes` run from zero, and c is then added to nearest even.
  // Runs of `pass_lanes` lanes go to them in turn; strips have each one's lanes together.
  int passes = 0;
  int pass_lanes = 0;

  // kIeeeSums: each step adds its second term to its first in fp32, with `rounding`. The last gives
  // d. Terms are the products, c and +0, in that order. With a `window`, the first term is instead
  // the sum of all products, each aligned to odd.
  static constexpr int kMostTerms = 32;
  int steps = 0;
  std::array<std::array<std::uint8_t, 2>, kMostTerms + 3> terms{};
};

// Nothing if the netlist needs more than the kernel has. It must have operand_rules().
std::optional<FloatKernel> float_kernel_for(const Unit& given, const Netlist& netlist);

struct FloatStrip {
  AlignedVector<float> values;
  // Bytes, in the order that the kernel unpacks: kTopExponent for a weight of 2^top, less for a
  // smaller one, and 0 for none. Each is there twice.
  static constexpr int kTopExponent = 127;
  static constexpr int kExponentSpan = 63;
  AlignedVector<std::int16_t> exponents;
  // Of the weights that are not 0. `most` is infinite if a value is not finite, or if the
  // exponents span too much.
  double least = 0;
  double most = 0;
  int lines = kTileRows;  // that are in use; a kernel may skip the other rows of A
  int top = 0;

  // If set, the second half of `exponents` has each value's sign in bit 7, and below it the place
  // of its lowest set bit, counted from this one; or kNoPlace for a zero.
  static constexpr int kPlaceSpan = 31;
  static constexpr int kNoPlace = 63;
  std::optional<int> lowest_place;
};

// One of the tiles that share a strip of B.
struct FloatJob {
  static constexpr std::size_t kMostAtOnce = 8;

  const FloatStrip* a = nullptr;
  double* sums = nullptr;
  int block = 0;  // the first that is not done
};

struct FloatTier {
  // From a strip's doubles, which are zero up to the next multiple of kTileCols. Integers need
  // no weights.
  void (*pack)(const double* values, const double* weights, std::size_t count, bool is_a,
               FloatStrip& strip);
  // Takes a tile's sums through the blocks from `first` on, but not past `end`. Returns the first
  // block that it has not done: it stops where the sums or the operands are out of its range.
  int (*run)(const FloatKernel& kernel, const FloatStrip& a, const FloatStrip& b, int first,
             int end, double* sums);
  // The same for several tiles, which start at one block.
  void (*run_jobs)(const FloatKernel& kernel, std::span<FloatJob> jobs, const FloatStrip& b,
                   int end);
  // Adds the places that a narrow window needs to a packed strip, if they span little enough.
  void (*mark_places)(bool is_a, FloatStrip& strip);
  // Adds a tile's sums, which fp32 holds, to its totals, and clears them.
  void (*promote)(double* sums, float* totals);
};

// Null on a target without the floating-point tiers.
const FloatTier* float_tier();

}  // namespace mmalab
