// Vectors of doubles, for the target being compiled.
#if defined(MMALAB_FAST_DOUBLE_LANES_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_DOUBLE_LANES_H
#undef MMALAB_FAST_DOUBLE_LANES_H
#else
#define MMALAB_FAST_DOUBLE_LANES_H
#endif

#include <cmath>

#include "hwy/highway.h"

#if MMALAB_FLOAT_TIERS
HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kDoubleFracBits = 52;
inline constexpr int kDoubleBias = 1023;
inline constexpr std::uint64_t kDoubleSign = std::uint64_t{1} << 63;

inline constexpr hn::ScalableTag<double> kReals;
inline constexpr hn::ScalableTag<std::uint64_t> kBits;
inline constexpr int kLanes = hn::MaxLanes(kReals);
using Reals = hn::Vec<hn::ScalableTag<double>>;
using Bits = hn::Vec<hn::ScalableTag<std::uint64_t>>;

HWY_INLINE Reals reals(double value) {
  return hn::Set(kReals, value);
}
HWY_INLINE Bits bits(std::uint64_t value) {
  return hn::Set(kBits, value);
}
HWY_INLINE Reals as_reals(Bits x) {
  return hn::BitCast(kReals, x);
}
HWY_INLINE Bits as_bits(Reals x) {
  return hn::BitCast(kBits, x);
}
HWY_INLINE Reals load(const double* from) {
  return hn::LoadU(kReals, from);
}
HWY_INLINE void store(Reals x, double* to) {
  hn::StoreU(x, kReals, to);
}

template <typename Mask, typename Vector>
HWY_INLINE Vector select(Mask mask, Vector yes, Vector no) {
  return hn::IfThenElse(hn::RebindMask(hn::DFromV<Vector>(), mask), yes, no);
}

// As signed integers.
HWY_INLINE auto is_below(Bits x, Bits y) {
  const hn::ScalableTag<std::int64_t> integers;
  return hn::RebindMask(kBits, hn::BitCast(integers, x) < hn::BitCast(integers, y));
}

// 2^floor(log2 |x|); 0 for a zero or a subnormal double, and infinity for an infinity or a NaN.
HWY_INLINE Reals leading_power(Reals x) {
  return x & reals(INFINITY);
}

// The low half of a power of two is 0, so 32-bit integers order them, on any port of the core.
HWY_INLINE Reals larger_power(Reals x, Reals y) {
  const hn::ScalableTag<std::int32_t> halves;
  return hn::BitCast(kReals, hn::Max(hn::BitCast(halves, x), hn::BitCast(halves, y)));
}

// x / y for powers of two whose quotient is normal.
HWY_INLINE Reals divide_powers(Reals x, Reals y) {
  return as_reals(as_bits(x) + as_bits(reals(1)) - as_bits(y));
}

HWY_INLINE Reals weight_of(Reals x, Reals least, Reals most) {
  const Reals power = leading_power(x);
  const auto has_none = hn::Or(x == reals(0), power == reals(INFINITY));
  return hn::IfThenZeroElse(has_none, hn::Min(larger_power(power, least), most));
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
