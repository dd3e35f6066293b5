// Vectors of floats, and of integers up to as wide, for the target being compiled.
#if defined(MMALAB_FAST_FLOAT_LANES_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_FLOAT_LANES_H
#undef MMALAB_FAST_FLOAT_LANES_H
#else
#define MMALAB_FAST_FLOAT_LANES_H
#endif

#include "fast/double_lanes.h"

#if MMALAB_FLOAT_TIERS
HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

inline constexpr int kFloatFracBits = 23;
inline constexpr int kFloatBias = 127;

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::ScalableTag<std::int32_t> kInts;
inline constexpr hn::ScalableTag<std::int16_t> kShorts;
inline constexpr hn::ScalableTag<std::uint8_t> kBytes;
inline constexpr hn::ScalableTag<std::int8_t> kSignedBytes;
inline constexpr hn::Rebind<float, hn::ScalableTag<double>> kHalfFloats;
inline constexpr int kFloatLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Shorts = hn::Vec<hn::ScalableTag<std::int16_t>>;
using Bytes = hn::Vec<hn::ScalableTag<std::uint8_t>>;

HWY_INLINE Bytes bytes(int value) {
  return hn::Set(kBytes, static_cast<std::uint8_t>(value));
}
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

HWY_INLINE Ints floored(Floats x) {
#if HWY_TARGET == HWY_AVX3
  // With a mask, since GCC 12 warns of the undefined vector that the plain form starts from.
  return Ints{
      _mm512_maskz_cvt_roundps_epi32(0xffff, x.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
#else
  return truncated(hn::Floor(x));
#endif
}

// Adds 1 to each count whose x is below its limit, as signed bytes.
HWY_INLINE Bytes count_below(Bytes counts, Bytes x, Bytes limit) {
  const auto is_below_limit = hn::BitCast(kSignedBytes, x) < hn::BitCast(kSignedBytes, limit);
#if HWY_TARGET == HWY_AVX3
  return Bytes{_mm512_mask_add_epi8(counts.raw, is_below_limit.raw, counts.raw, bytes(1).raw)};
#else
  return counts - hn::BitCast(kBytes, hn::VecFromMask(kSignedBytes, is_below_limit));
#endif
}

HWY_INLINE Reals load_widened(const float* from) {
  return hn::PromoteTo(kReals, hn::Load(kHalfFloats, from));
}

HWY_INLINE Floats load_narrowed(const double* from) {
  return hn::Combine(kFloats, hn::DemoteTo(kHalfFloats, load(from + kLanes)),
                     hn::DemoteTo(kHalfFloats, load(from)));
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
