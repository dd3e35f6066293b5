// The functions of DoubleCodec, for the target being compiled.
#if defined(MMALAB_FAST_DOUBLE_CODEC_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_DOUBLE_CODEC_H
#undef MMALAB_FAST_DOUBLE_CODEC_H
#else
#define MMALAB_FAST_DOUBLE_CODEC_H
#endif

#include <cmath>

#include "fast/double_codes.h"
#include "fast/double_lanes.h"

#if MMALAB_FLOAT_TIERS
HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

// Adding this to a fixed-point value of up to 50 bits leaves its two's complement in the low bits.
inline Reals integer_magic(const Format& format) {
  return reals(std::ldexp(0x1.8p52, -format.frac_bits));
}

inline Code ones(int count) {
  return ~Code{0} >> (64 - count);
}

inline void decode_integers(const Format& format, const Code* codes, std::size_t count,
                            double* values) {
  const Bits mask = bits(ones(format.integer_bits));
  const Bits sign = bits(format.sign_mask());
  const Reals magic = integer_magic(format);
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Bits integer = ((hn::LoadU(kBits, codes + i) & mask) ^ sign) - sign;
    hn::StoreU(as_reals(integer + as_bits(magic)) - magic, kReals, values + i);
  }
}

inline void decode_doubles(const Format& format, bool flush, const Code* codes, std::size_t count,
                           double* values) {
  if (format.is_integer()) return decode_integers(format, codes, count, values);
  const int padding = format.padding_bits;
  const int widening = kDoubleFracBits - format.frac_bits;
  const int to_sign = 64 - format.bits();
  const bool negative_zero_is_nan = format.nan_codes == NanCodes::kNegativeZero;
  const Bits magnitude_mask = bits(ones(format.magnitude_bits()));
  const Bits sign_mask = bits(format.sign_mask());
  const Bits rebias = bits(static_cast<Code>(kDoubleBias - format.bias) << kDoubleFracBits);
  const Bits least_normal = bits(format.has_zero ? Code{1} << format.frac_bits : 0);
  const Bits largest = bits(format.max_finite_magnitude());
  const Bits infinity = bits(format.has_infinity ? format.max_finite_magnitude() + 1 : 0);
  const Reals hidden = reals(std::ldexp(1.0, format.min_exponent()));
  const Bits unflushed = bits(flush ? 0 : ~Code{0});
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Bits code = hn::LoadU(kBits, codes + i);
    const Bits magnitude = hn::ShiftRightSame(code, padding) & magnitude_mask;
    const Bits sign = hn::ShiftLeftSame(code & sign_mask, to_sign);
    const Bits wide = hn::ShiftLeftSame(magnitude, widening);
    Reals value = as_reals(wide + rebias);
    const auto is_small = is_below(magnitude, least_normal);
    const Reals subnormal = as_reals(hn::IfThenElseZero(is_small, wide) | as_bits(hidden)) - hidden;
    value = select(is_small, subnormal & as_reals(unflushed), value);
    const auto is_beyond = is_below(largest, magnitude);
    if (HWY_UNLIKELY(!hn::AllFalse(kBits, is_beyond))) {
      value = select(is_beyond, select(magnitude == infinity, reals(INFINITY), reals(NAN)), value);
    }
    if (negative_zero_is_nan) {
      value = select((magnitude | sign) == bits(kDoubleSign), reals(NAN), value);
    }
    hn::StoreU(value | as_reals(sign), kReals, values + i);
  }
}

inline void encode_doubles(const Format& format, Code nan, const double* values, std::size_t count,
                           Code* codes) {
  if (format.is_integer()) {
    const Reals magic = integer_magic(format);
    for (std::size_t i = 0; i < count; i += kLanes) {
      const Bits integer = as_bits(hn::LoadU(kReals, values + i) + magic);
      hn::StoreU(integer & bits(ones(format.integer_bits)), kBits, codes + i);
    }
    return;
  }
  const int padding = format.padding_bits;
  const int narrowing = kDoubleFracBits - format.frac_bits;
  const Bits sign_mask = bits(format.sign_mask());
  const Bits rebias = bits(static_cast<Code>(kDoubleBias - format.bias) << kDoubleFracBits);
  const Bits infinity = bits(format.max_finite_magnitude() + 1);
  const Reals hidden = reals(std::ldexp(1.0, format.min_exponent()));
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Reals value = hn::LoadU(kReals, values + i);
    const Reals size = hn::Abs(value);
    const auto is_small = size < hidden;
    const Bits subnormal = as_bits(hn::IfThenElseZero(is_small, size) + hidden) ^ as_bits(hidden);
    Bits magnitude =
        hn::ShiftRightSame(select(is_small, subnormal, as_bits(size) - rebias), narrowing);
    magnitude = select(size == reals(INFINITY), infinity, magnitude);
    const Bits sign = select(is_below(as_bits(value), bits(0)), sign_mask, bits(0));
    const Bits code = sign | hn::ShiftLeftSame(magnitude, padding);
    hn::StoreU(select(hn::IsNaN(value), bits(nan), code), kBits, codes + i);
  }
}

inline double weigh(WeightRange range, const double* values, std::size_t count, double* weights) {
  Reals largest = reals(0);
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Reals weight =
        weight_of(hn::LoadU(kReals, values + i), reals(range.least), reals(range.most));
    largest = larger_power(largest, weight);
    hn::StoreU(weight, kReals, weights + i);
  }
  return hn::GetLane(hn::MaxOfLanes(kReals, largest));
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
