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
#include "fast/float_short_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {
namespace {
#if MMALAB_FLOAT_TIERS

// Within these bounds on the weights, every product, scale and sum is a normal fp32 or zero, and
// the exponents fit their 16 bits. A new sum is at least 2^-26 of the least product.
constexpr double kLeastOperand = 0x1p-100;
constexpr double kMostOperand = 0x1p62;
constexpr double kLeastProduct = 0x1p-72;
constexpr double kMostProduct = 0x1p90;
constexpr double kLeastSum = 0x1p-99;
constexpr double kMostSum = 0x1p110;

constexpr int kBiasOfA = 63;
constexpr int kNoExponent = -16384;

// In the low half of each lane.
HWY_INLINE Ints short_exponents(const double* weights, int bias) {
  const Ints weight = as_ints(load_narrowed(weights));
  const Ints exponent = hn::ShiftRight<16>(weight) + ints((bias - kFloatBias) * (1 << kFieldShift));
  return select(weight == ints(0), ints(kNoExponent), exponent) & ints(0xffff);
}

void pack(const double* values, const double* weights, std::size_t count, bool is_a,
          FloatStrip& strip) {
  const std::size_t padded = (count + kTileCols - 1) / kTileCols * kTileCols;
  strip.values.resize(padded);
  strip.exponents.resize(is_a ? 2 * padded : padded);
  float* narrow = strip.values.data();
  std::int16_t* exponents = strip.exponents.data();
  Reals least = reals(INFINITY);
  Reals most = reals(0);
  Reals top = reals(0);
  for (std::size_t i = 0; i < padded; i += 2 * kFloatLanes) {
    MMALAB_FOR(part, 4) {
      const Reals weight = load(weights + i + part * kLanes);
      least = hn::Min(least, select(weight == reals(0), reals(INFINITY), weight));
      most = larger_power(most, weight);
      top = larger_power(top, leading_power(load(values + i + part * kLanes)));
    }
    Ints halves[2];
    MMALAB_FOR(half, 2) {
      const std::size_t at = i + half * kFloatLanes;
      hn::Store(load_narrowed(values + at), kFloats, narrow + at);
      halves[half] = short_exponents(weights + at, is_a ? kBiasOfA : kFloatBias - kBiasOfA);
      const Ints twice = halves[half] | hn::ShiftLeft<16>(halves[half]);
      if (is_a) hn::Store(hn::BitCast(kShorts, twice), kShorts, exponents + 2 * at);
    }
    const Ints both = halves[0] | hn::ShiftLeft<16>(halves[1]);
    if (!is_a) hn::Store(hn::BitCast(kShorts, both), kShorts, exponents + i);
  }
  strip.least = hn::GetLane(hn::MinOfLanes(kReals, least));
  strip.most = hn::AllTrue(kReals, top < reals(INFINITY))
                   ? hn::GetLane(hn::MaxOfLanes(kReals, most))
                   : INFINITY;
}

// Not inlined, so that none of its arithmetic moves across a change of the rounding mode.
template <auto kRunBlock>
HWY_NOINLINE int run_blocks(const FloatKernel& given, const FloatStrip& a, const FloatStrip& b,
                            int first, int end, double* sums) {
  const FloatKernel kernel = given;
  HWY_ALIGN float buffers[2][kTileSize];
  for (int i = 0; i < kTileSize; i += kFloatLanes) {
    hn::Store(load_narrowed(sums + i), kFloats, buffers[first & 1] + i);
  }
  const BlockOperands strips{
      a.values.data(), b.values.data(), a.exponents.data(), b.exponents.data(), 1, a.lines};
  int block = first;
  for (; block < end; ++block) {
    const BlockOperands operands = strips.from(block * kernel.lanes);
    if (!kRunBlock(kernel, operands, buffers[block & 1], buffers[~block & 1])) break;
  }
  for (int i = 0; i < a.lines * kTileCols; i += kLanes) {
    store(hn::PromoteTo(kReals, hn::Load(kHalfFloats, buffers[block & 1] + i)), sums + i);
  }
  return block;
}

bool is_in_range(const FloatStrip& a, const FloatStrip& b, const double* sums) {
  if (std::min(a.least, b.least) < kLeastOperand || std::max(a.most, b.most) > kMostOperand ||
      a.least * b.least < kLeastProduct || a.most * b.most > kMostProduct) {
    return false;
  }
  auto fits = reals(0) == reals(0);
  for (int i = 0; i < kTileSize; i += kLanes) {
    const Reals size = hn::Abs(load(sums + i));
    fits = hn::And(
        fits, hn::And(size < reals(kMostSum), hn::Or(size >= reals(kLeastSum), size == reals(0))));
  }
  return hn::AllTrue(kReals, fits);
}

template <int kRun, bool kIsShort = false>
auto fused_blocks_for(const FloatKernel& kernel) {
  using enum Finish;
  if (kernel.frac_bits == kFloatFracBits) return run_blocks<fused_block<kRun, kIsShort, kFp32>>;
  return kernel.rounding == Rounding::kTowardZero
             ? run_blocks<fused_block<kRun, kIsShort, kCut>>
             : run_blocks<fused_block<kRun, kIsShort, kNearest>>;
}

template <Finish kFinish>
auto short_blocks_for(const FloatKernel& kernel) {
  if (kernel.shape == FloatKernel::Short::kOnesComplement)
    return run_blocks<ones_complement_block<kFinish>>;
  return kernel.lanes == 4 ? run_blocks<halves_block<2, kFinish>>
                           : run_blocks<halves_block<4, kFinish>>;
}

auto blocks_for(const FloatKernel& kernel) {
  constexpr int kRun = 4;
  if (kernel.shape != FloatKernel::Short::kNo) {
    return kernel.frac_bits == kFloatFracBits ? short_blocks_for<Finish::kFp32>(kernel)
                                              : short_blocks_for<Finish::kNearest>(kernel);
  }
  if (kernel.groups > 0) {
    return kernel.lanes % (kRun * kernel.groups) == 0 ? run_blocks<grouped_block<kRun>>
                                                      : run_blocks<grouped_block<1>>;
  }
  if (kernel.lanes % kRun != 0 || kernel.safe_lanes < kRun) return fused_blocks_for<1>(kernel);
  if (kernel.lanes == kRun && kernel.safe_lanes >= 4 * kRun)
    return fused_blocks_for<kRun, true>(kernel);
  return fused_blocks_for<kRun>(kernel);
}

int run(const FloatKernel& kernel, const FloatStrip& a, const FloatStrip& b, int first, int end,
        double* sums) {
  if (!is_in_range(a, b, sums)) return first;
  // A term that underflowed when it was scaled would no longer round down.
  if (kernel.shape == FloatKernel::Short::kHalves && a.most * b.most > 0x1p120 * a.least * b.least)
    return first;
  const bool cuts = kernel.rounding == Rounding::kTowardZero || kernel.frac_bits < kFloatFracBits;
  if (cuts) std::fesetround(FE_TOWARDZERO);
  const int done = blocks_for(kernel)(kernel, a, b, first, end, sums);
  if (cuts) std::fesetround(FE_TONEAREST);
  return done;
}

const FloatTier* tier_of_target() {
  static constexpr FloatTier kTier{pack, run};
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
