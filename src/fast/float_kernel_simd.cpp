// Otherwise GCC forms all products of an unrolled loop before it adds any, and runs out of
// registers.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-reassoc", "no-tree-ter")
#endif

#include <algorithm>
#include <cfenv>

#include "fast/float_kernel.h"
#include "fast/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fast/float_kernel_simd.cpp"
#include "hwy/foreach_target.h"
// After foreach_target.h, since each target includes it anew.
#include "fast/float_fma_blocks.h"
#include "fast/float_packing.h"
#include "fast/float_short_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {
namespace {
#if MMALAB_FLOAT_TIERS

// Within these bounds on the weights, every product, scale and sum is a normal fp32 or zero. A
// new sum is at least 2^-26 of the least product, or 2^-40 with exact groups.
constexpr double kLeastOperand = 0x1p-100;
constexpr double kMostOperand = 0x1p62;
constexpr double kLeastProduct = 0x1p-72;
constexpr double kMostProduct = 0x1p90;
constexpr float kLeastSum = 0x1p-99F;
constexpr float kMostSum = 0x1p109F;  // of its leading bit

// Block n takes its c from tile n % 2, and leaves its d in the other.
struct TilePair {
  HWY_ALIGN float tiles[2][kTileSize];

  float* c_of(int block) { return tiles[block & 1]; }
};

// Not inlined, so that none of its arithmetic moves across a change of the rounding mode.
template <auto kRunBlock>
HWY_NOINLINE int run_blocks(const FloatKernel& given, const BlockOperands& given_strips, int first,
                            int end, TilePair& sums) {
  // Copies, which the compiler knows that no store changes.
  const FloatKernel kernel = given;
  const BlockOperands strips = given_strips;
  int block = first;
  while (block < end && kRunBlock(kernel, strips.from(block * kernel.lanes), sums.c_of(block),
                                  sums.c_of(block + 1))) {
    ++block;
  }
  return block;
}
using RunBlocks = int (*)(const FloatKernel&, const BlockOperands&, int, int, TilePair&);

Finish finish_of(const FloatKernel& kernel) {
  if (kernel.frac_bits + kernel.cut_bits >= kFloatFracBits) return Finish::kFp32;
  return kernel.rounding == Rounding::kTowardZero ? Finish::kCut : Finish::kNearest;
}

template <Finish kFinish>
RunBlocks blocks_for(const FloatKernel& kernel, int rows, bool has_places) {
  using enum FloatKernel::Shape;
  constexpr int kRun = 4;
  switch (kernel.shape) {
    case kOnesComplement:
      return run_blocks<ones_complement_block<kFinish>>;
    case kHalves:
      return kernel.lanes == 4 ? run_blocks<halves_block<2, kFinish>>
                               : run_blocks<halves_block<4, kFinish>>;
    case kGrouped:
      return kernel.lanes % (kRun * kernel.groups) == 0 ? run_blocks<grouped_block<kRun>>
                                                        : run_blocks<grouped_block<1>>;
    case kExactGroups:
      return run_blocks<exact_groups_block>;
    case kIeeeSums:
      return run_blocks<ieee_sums_block>;
    default:
      break;
  }
  if (has_places) return run_blocks<narrow_block<kRun, kFinish>>;
  if (kernel.lanes % kRun != 0 || kernel.safe_lanes < kRun || rows < kRowsAtOnce)
    return run_blocks<fused_block<1, false, kFinish>>;
  return kernel.lanes == kRun && kernel.safe_lanes >= 4 * kRun
             ? run_blocks<fused_block<kRun, true, kFinish>>
             : run_blocks<fused_block<kRun, false, kFinish>>;
}

RunBlocks blocks_for(const FloatKernel& kernel, int rows, bool has_places) {
  const Finish finish = finish_of(kernel);
  if (finish == Finish::kCut) return run_blocks<fused_block<1, false, Finish::kCut>>;
  return finish == Finish::kFp32 ? blocks_for<Finish::kFp32>(kernel, rows, has_places)
                                 : blocks_for<Finish::kNearest>(kernel, rows, has_places);
}

// d = c + x, to nearest even. A grid other than fp32's is so coarse that two roundings do no harm.
HWY_NOINLINE bool add_c(const FloatKernel& given, int rows, const float* x, const float* c,
                        float* d) {
  const FloatKernel kernel = given;
  Ints top = ints(0);
  for (int at = 0; at < rows * kTileCols; at += kFloatLanes) {
    const Floats sum = hn::Load(kFloats, c + at) + hn::Load(kFloats, x + at);
    hn::Store(kernel.frac_bits < kFloatFracBits ? on_grid<Finish::kNearest>(kernel, sum, top) : sum,
              kFloats, d + at);
  }
  return fits_grid(kernel, top);
}

// Returns whether the sums are in range. All are values of fp32.
bool narrow_sums(const double* sums, float* tile) {
  // As integers, less one and without the sign, so that a zero is the largest.
  Ints least = ints(INT32_MAX);
  Ints most = ints(0);
  MMALAB_FOR(i, kTileSize / kFloatLanes) {
    const Floats sum = load_narrowed(sums + i * kFloatLanes);
    hn::Store(sum, kFloats, tile + i * kFloatLanes);
    least = hn::Min(least, (as_ints(sum) - ints(1)) & ints(INT32_MAX));
    most = hn::Max(most, field_of(sum));
  }
  return hn::AllFalse(kInts, hn::Or(least<as_ints(hn::Set(kFloats, kLeastSum)), most> as_ints(
                                 hn::Set(kFloats, kMostSum))));
}

// While no sum can wrap or saturate, the blocks make no difference.
int run_integers(const FloatKernel& kernel, const BlockOperands& strips, int first, int end,
                 double* sums) {
  const int lanes = (end - first) * kernel.lanes;
  const double room = static_cast<double>(std::int64_t{1} << kernel.max_exponent) -
                      0x1p24 * lanes / kernel.safe_lanes;
  Reals most = reals(0);
  MMALAB_FOR(i, kTileSize / kLanes)
  most = larger_power(most, leading_power(load(sums + i * kLanes)));
  if (!hn::AllTrue(kReals, most + most < reals(room))) return first;
  HWY_ALIGN float part[kTileSize];
  for (int k = 0; k < lanes; k += kernel.safe_lanes) {
    multiply_add(strips.from(first * kernel.lanes + k), std::min(kernel.safe_lanes, lanes - k),
                 part);
    MMALAB_FOR(i, kTileSize / kLanes) {
      store(load(sums + i * kLanes) + load_widened(part + i * kLanes), sums + i * kLanes);
    }
  }
  return end;
}

// Whether the strips have what narrow_block() needs, which is then in `strips`.
bool find_places(const FloatKernel& kernel, const FloatStrip& a, const FloatStrip& b,
                 BlockOperands& strips) {
  if (!a.lowest_place || !b.lowest_place) return false;
  strips.to_a_places = std::ssize(a.values);
  strips.to_b_places = std::ssize(b.values);
  strips.place_bias = kFloatBias + kernel.window + *a.lowest_place + *b.lowest_place;
  return strips.place_bias >= 0 && strips.place_bias <= 255;
}

int run(const FloatKernel& kernel, const FloatStrip& a, const FloatStrip& b, int first, int end,
        double* sums) {
  BlockOperands strips{a.values.data(),
                       b.values.data(),
                       a.exponents.data(),
                       b.exponents.data(),
                       1,
                       a.lines,
                       kFloatBias + a.top + b.top - 2 * FloatStrip::kTopExponent};
  if (kernel.shape == FloatKernel::Shape::kInteger)
    return run_integers(kernel, strips, first, end, sums);
  TilePair tiles;
  if (std::min(a.least, b.least) < kLeastOperand || std::max(a.most, b.most) > kMostOperand ||
      a.least * b.least < kLeastProduct || a.most * b.most > kMostProduct ||
      !narrow_sums(sums, tiles.c_of(first))) {
    return first;
  }
  const bool has_places = find_places(kernel, a, b, strips);
  const RunBlocks blocks = blocks_for(kernel, a.lines, has_places);
  const bool cuts =
      kernel.rounding != Rounding::kNearestEven || kernel.frac_bits < kFloatFracBits || has_places;
  const auto run_from = [&](int start, int stop, TilePair& pair) {
    if (cuts) std::fesetround(FE_TOWARDZERO);
    const int reached = blocks(kernel, strips, start, stop, pair);
    if (cuts) std::fesetround(FE_TONEAREST);
    return reached;
  };
  int block = kernel.passes == 0 ? run_from(first, end, tiles) : first;
  for (TilePair passes; kernel.passes > 0 && block < end; ++block) {
    const int start = block * kernel.passes;
    const int stop = start + kernel.passes;
    std::fill_n(passes.c_of(start), kTileSize, 0.0F);
    if (run_from(start, stop, passes) < stop ||
        !add_c(kernel, a.lines, passes.c_of(stop), tiles.c_of(block), tiles.c_of(block + 1))) {
      break;
    }
  }
  for (int at = 0; at < a.lines * kTileCols; at += kTileCols) MMALAB_FOR(v, kTileCols / kLanes) {
      store(load_widened(tiles.c_of(block) + at + v * kLanes), sums + at + v * kLanes);
    }
  return block;
}

void promote(double* sums, float* totals) {
  for (int i = 0; i < kTileSize; i += kFloatLanes) {
    hn::Store(hn::Load(kFloats, totals + i) + load_narrowed(sums + i), kFloats, totals + i);
    MMALAB_FOR(half, 2) store(reals(0), sums + i + half * kLanes);
  }
}

const FloatTier* tier_of_target() {
  static constexpr FloatTier kTier{pack_floats, run, mark_places, promote};
  return &kTier;
}

#else

const FloatTier* tier_of_target() {
  return nullptr;
}

#endif
}  // namespace
}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mmalab {

HWY_EXPORT(tier_of_target);
const FloatTier* float_tier() {
  return HWY_DYNAMIC_DISPATCH(tier_of_target)();
}

}  // namespace mmalab
#endif
