#include <algorithm>
#include <cfenv>

#include "fast/float_kernel.h"
#include "fast/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fast/float_kernel_simd.cpp"
#include "hwy/foreach_target.h"
// After foreach_target.h, since each target includes it anew.
#include "fast/double_lanes.h"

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

constexpr int kFloatFracBits = 23;
constexpr int kFloatBias = 127;
constexpr int kBiasOfA = 63;
constexpr int kFieldShift = kFloatFracBits - 16;
constexpr int kNoExponent = -16384;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<std::int32_t> kInts;
constexpr hn::ScalableTag<std::int16_t> kShorts;
constexpr hn::Rebind<float, hn::ScalableTag<double>> kHalfFloats;
constexpr int kFloatLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Shorts = hn::Vec<hn::ScalableTag<std::int16_t>>;

#define MMALAB_FOR(i, count) HWY_UNROLL(4) for (int i = 0; (i) < (count); ++(i))

HWY_INLINE Ints ints(std::int32_t value) {
  return hn::Set(kInts, value);
}
template <typename Vector>
HWY_INLINE Ints as_ints(Vector x) {
  return hn::BitCast(kInts, x);
}
HWY_INLINE Floats as_floats(Ints x) {
  return hn::BitCast(kFloats, x);
}
HWY_INLINE Ints field(int exponent) {
  return ints(exponent * (1 << kFloatFracBits));
}
HWY_INLINE Ints field_of(Floats x) {
  return as_ints(x) & field(255);
}

// Highway's own conversion saturates, which takes three more instructions on x86.
HWY_INLINE Ints truncated(Floats x) {
#if HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(x.raw)};
#elif HWY_TARGET == HWY_AVX3
  return Ints{_mm512_cvttps_epi32(x.raw)};
#else
  return hn::ConvertTo(kInts, x);
#endif
}

HWY_INLINE Floats load_narrowed(const double* from) {
  return hn::Combine(kFloats, hn::DemoteTo(kHalfFloats, load(from + kLanes)),
                     hn::DemoteTo(kHalfFloats, load(from)));
}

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

// How a sum becomes a result: by the conversion to fp32 alone, or by a cut or a rounding after it.
enum class Finish { kFp32, kCut, kNearest };

struct BlockOperands {
  const float* a;
  const float* b;
  const std::int16_t* a_exponents;
  const std::int16_t* b_exponents;
};

// The largest exponent of each output's products, as an fp32's exponent field.
HWY_INLINE void find_exponents(const BlockOperands& block, int lanes, Shorts floor,
                               std::int32_t* fields) {
  for (int col = 0; col < kTileCols; col += 2 * kFloatLanes) {
    Shorts largest[kTileRows];
    MMALAB_FOR(row, kTileRows) largest[row] = floor;
    HWY_UNROLL(2)
    for (int k = 0; k < lanes; ++k) {
      const Shorts b = hn::Load(kShorts, block.b_exponents + k * kTileCols + col);
      MMALAB_FOR(row, kTileRows) {
        std::int32_t twice = 0;
        hwy::CopyBytes<4>(block.a_exponents + 2 * (k * kTileRows + row), &twice);
        largest[row] = hn::Max(largest[row], hn::BitCast(kShorts, ints(twice)) + b);
      }
    }
    MMALAB_FOR(row, kTileRows) {
      std::int32_t* to = fields + row * kTileCols + col;
      hn::Store(hn::ShiftLeft<16>(as_ints(largest[row])), kInts, to);
      hn::Store(hn::AndNot(ints(0xffff), as_ints(largest[row])), kInts, to + kFloatLanes);
    }
  }
}

// One block. Returns false if a sum has left the range, and d is then of no use.
template <Finish kFinish>
HWY_INLINE bool run_block(const FloatKernel& kernel, const BlockOperands& block, const float* c,
                          float* d) {
  HWY_ALIGN std::int32_t fields[kTileSize];
  const auto floor = static_cast<std::int16_t>((kernel.floor + kFloatBias) << kFieldShift);
  find_exponents(block, kernel.lanes, hn::Set(kShorts, floor), fields);

  // The exponent fields of x and of 1 / x add up to this.
  const Ints reciprocal = field(2 * kFloatBias);
  const Ints window = reciprocal + field(kernel.window);
  const Ints least_normal = field(std::max(kernel.min_exponent, -100) + kFloatBias);
  const Ints precision = field(kernel.frac_bits);
  const Ints top = field(kernel.max_exponent + kFloatBias - 1);
  Ints trouble = ints(0);  // in the sign bit
  for (int col = 0; col < kTileCols; col += kFloatLanes) {
    Floats scale[kTileRows];
    Ints sum[kTileRows];
    MMALAB_FOR(row, kTileRows) {
      const Floats addend = hn::Load(kFloats, c + row * kTileCols + col);
      Ints exponent = field_of(addend);
      if constexpr (kFinish != Finish::kFp32) {
        exponent = hn::IfThenZeroElse(exponent == ints(0), hn::Max(exponent, least_normal));
      }
      exponent = hn::Max(exponent, hn::Load(kInts, fields + row * kTileCols + col));
      scale[row] = as_floats(window - exponent);
      sum[row] = truncated(addend * scale[row]);
    }
    // A sum that starts below 2^30 and gains less than 2^31 has not wrapped if it ends below 2^30.
    for (int k = 0; k < kernel.lanes;) {
      const int end = std::min(k + kernel.safe_lanes, kernel.lanes);
      for (; k < end; ++k) {
        const Floats b = hn::Load(kFloats, block.b + k * kTileCols + col);
        MMALAB_FOR(row, kTileRows) {
          sum[row] += truncated(hn::Set(kFloats, block.a[k * kTileRows + row]) * b * scale[row]);
        }
      }
      MMALAB_FOR(row, kTileRows) trouble |= sum[row] + ints(1 << 30);
    }
    MMALAB_FOR(row, kTileRows) {
      Floats result = hn::ConvertTo(kFloats, sum[row]);
      if constexpr (kFinish == Finish::kNearest) {
        const Ints sticky = hn::IfThenZeroElse(truncated(result) == sum[row], ints(1));
        result = as_floats(as_ints(result) | sticky);
      }
      result *= as_floats(reciprocal - as_ints(scale[row]));
      if constexpr (kFinish != Finish::kFp32) {
        const Ints power = hn::Max(field_of(result), least_normal);
        trouble |= top - power;
        const Ints last_place = power - precision;
        const Floats units = result * as_floats(reciprocal - last_place);
        result = hn::MulAdd(kFinish == Finish::kCut ? hn::Trunc(units) : hn::Round(units),
                            as_floats(last_place), hn::Zero(kFloats));
      }
      hn::Store(result, kFloats, d + row * kTileCols + col);
    }
  }
  return hn::AllFalse(kInts, trouble < ints(0));
}

// Not inlined, so that none of its arithmetic moves across a change of the rounding mode.
template <Finish kFinish>
HWY_NOINLINE int run_blocks(const FloatKernel& given, const FloatStrip& a, const FloatStrip& b,
                            int first, int end, double* sums) {
  const FloatKernel kernel = given;
  HWY_ALIGN float buffers[2][kTileSize];
  for (int i = 0; i < kTileSize; i += kFloatLanes) {
    hn::Store(load_narrowed(sums + i), kFloats, buffers[first & 1] + i);
  }
  int block = first;
  for (; block < end; ++block) {
    const int k = block * kernel.lanes;
    const BlockOperands operands{&a.values[k * kTileRows], &b.values[k * kTileCols],
                                 &a.exponents[2 * k * kTileRows], &b.exponents[k * kTileCols]};
    if (!run_block<kFinish>(kernel, operands, buffers[block & 1], buffers[~block & 1])) break;
  }
  for (int i = 0; i < kTileSize; i += kLanes) {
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

int run(const FloatKernel& kernel, const FloatStrip& a, const FloatStrip& b, int first, int end,
        double* sums) {
  if (!is_in_range(a, b, sums)) return first;
  const bool is_fp32 = kernel.frac_bits == kFloatFracBits;
  const bool cuts = kernel.rounding == Rounding::kTowardZero;
  if (is_fp32 && !cuts) return run_blocks<Finish::kFp32>(kernel, a, b, first, end, sums);
  const auto blocks = is_fp32 ? run_blocks<Finish::kFp32>
                      : cuts  ? run_blocks<Finish::kCut>
                              : run_blocks<Finish::kNearest>;
  std::fesetround(FE_TOWARDZERO);
  const int done = blocks(kernel, a, b, first, end, sums);
  std::fesetround(FE_TONEAREST);
  return done;
}

const FloatTier* tier_of_target() {
  static constexpr FloatTier kTier{pack, run};
  return &kTier;
}

#undef MMALAB_FOR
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
