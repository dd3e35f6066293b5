// Vectors of floats and of integers as wide or half as wide, for the target being compiled.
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
inline constexpr hn::Rebind<float, hn::ScalableTag<double>> kHalfFloats;
inline constexpr int kFloatLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Shorts = hn::Vec<hn::ScalableTag<std::int16_t>>;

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

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
