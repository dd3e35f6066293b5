// Vectors of 64-bit integers, for the target being compiled. A flag is all ones or all zeros, so
// subtracting it adds one.
#if defined(MMALAB_FAST_WORD_LANES_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_WORD_LANES_H
#undef MMALAB_FAST_WORD_LANES_H
#else
#define MMALAB_FAST_WORD_LANES_H
#endif

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::int64_t> kWords;
inline constexpr hn::ScalableTag<std::uint64_t> kUnsignedWords;
inline constexpr int kWordLanes = hn::MaxLanes(kWords);
using Words = hn::Vec<hn::ScalableTag<std::int64_t>>;

template <typename Integer>
HWY_INLINE Words words(Integer value) {
  return hn::Set(kWords, static_cast<std::int64_t>(value));
}
// 0 <= count <= 64.
HWY_INLINE Words ones(int count) {
  return words(count == 0 ? 0 : ~std::uint64_t{0} >> (64 - count));
}
HWY_INLINE auto as_unsigned(Words x) {
  return hn::BitCast(kUnsignedWords, x);
}
HWY_INLINE Words load_words(const std::int64_t* from) {
  return hn::LoadU(kWords, from);
}
HWY_INLINE Words load_codes(const std::uint64_t* from) {
  return hn::BitCast(kWords, hn::LoadU(kUnsignedWords, from));
}

HWY_INLINE Words flag(bool holds) {
  return words(holds ? -1 : 0);
}
HWY_INLINE Words equal(Words x, Words y) {
  return hn::VecFromMask(kWords, x == y);
}
HWY_INLINE Words less(Words x, Words y) {
  return hn::VecFromMask(kWords, x < y);
}
// As unsigned integers.
HWY_INLINE Words below(Words x, Words y) {
  return less(x ^ words(INT64_MIN), y ^ words(INT64_MIN));
}
HWY_INLINE Words is_zero(Words x) {
  return equal(x, words(0));
}
HWY_INLINE Words is_set(Words x) {
  return hn::Not(is_zero(x));
}
HWY_INLINE Words unless(Words condition, Words x) {
  return hn::AndNot(condition, x);
}
HWY_INLINE Words pick(Words condition, Words yes, Words no) {
  return (condition & yes) | unless(condition, no);
}
HWY_INLINE Words negated_if(Words condition, Words x) {
  return (x ^ condition) - condition;
}

// Logical shifts by any distance >= 0.
HWY_INLINE Words shl(Words x, Words distance) {
  const auto moved = as_unsigned(x) << as_unsigned(distance & words(63));
  return hn::BitCast(kWords, moved) & less(distance, words(64));
}
HWY_INLINE Words shr(Words x, Words distance) {
  const auto moved = as_unsigned(x) >> as_unsigned(distance & words(63));
  return hn::BitCast(kWords, moved) & less(distance, words(64));
}

// The bits that x needs as an unsigned integer.
HWY_INLINE Words bit_count(Words x) {
  Words count = words(0);
  for (int half = 32; half > 0; half /= 2) {
    const Words high = hn::BitCast(kWords, hn::ShiftRightSame(as_unsigned(x), half));
    const Words stays = is_zero(high);
    count += unless(stays, words(half));
    x = pick(stays, x, high);
  }
  return count + x;
}

// Modulo 2^64.
HWY_INLINE Words times(Words x, Words y) {
#if HWY_TARGET == HWY_SCALAR
  return words(hn::GetLane(as_unsigned(x)) * hn::GetLane(as_unsigned(y)));
#else
  const hn::ScalableTag<std::uint32_t> halves;
  const auto x_low = hn::BitCast(halves, x);
  const auto y_low = hn::BitCast(halves, y);
  const auto x_high = hn::BitCast(halves, hn::ShiftRight<32>(as_unsigned(x)));
  const auto y_high = hn::BitCast(halves, hn::ShiftRight<32>(as_unsigned(y)));
  const auto cross = hn::MulEven(x_low, y_high) + hn::MulEven(x_high, y_low);
  return hn::BitCast(kWords, hn::MulEven(x_low, y_low) + hn::ShiftLeft<32>(cross));
#endif
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
