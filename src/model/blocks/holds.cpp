#include "model/blocks/holds.h"

#include "model/blocks/decode.h"

namespace mmalab {
namespace {

struct ValueSpan {
  bool is_signed = true;
  bool has_zero = true;
  int precision = 0;
  int lowest_bit = 0;
  // Of the largest magnitude: the exponent of its leading bit, and its bits from that one down.
  std::pair<int, std::uint64_t> largest;

  bool holds(const ValueSpan& other) const {
    return is_signed >= other.is_signed && has_zero >= other.has_zero &&
           precision >= other.precision && lowest_bit <= other.lowest_bit &&
           largest >= other.largest;
  }
};

ValueSpan span_of(const Format& format) {
  const bool is_integer = format.is_integer();
  const Code extreme = !is_integer        ? format.code_of(false, format.max_finite_magnitude())
                       : format.is_signed ? format.sign_mask()
                                          : low_bits(~Code{0}, format.bits());
  const auto top = decode(format, extreme);
  return {format.is_signed,
          format.has_zero,
          is_integer ? format.bits() - (format.is_signed ? 1 : 0) : format.precision(),
          decoded_type(format).min_exponent - format.frac_bits,
          {top.leading_exponent(format.frac_bits),
           shift_left(top.significand, 64 - bit_length(top.significand))}};
}

}  // namespace

bool holds_finite_values_of(const Format& wide, const Format& narrow) {
  if (!wide.is_integer()) return span_of(wide).holds(span_of(narrow));
  // Two's complement is lopsided, so its largest magnitude does not tell.
  return narrow.is_integer() && wide.is_signed >= narrow.is_signed &&
         wide.frac_bits >= narrow.frac_bits &&
         span_of(wide).precision - wide.frac_bits >= span_of(narrow).precision - narrow.frac_bits;
}

bool holds_values_of(const Format& wide, const Format& narrow) {
  return holds_finite_values_of(wide, narrow) && wide.has_infinity >= narrow.has_infinity;
}

bool holds_finite_values_of(const Format& wide, const WireType& wire) {
  const std::uint64_t all_ones = ~shift_right(~std::uint64_t{0}, wire.width());
  return !wide.is_integer() &&
         span_of(wide).holds({.precision = wire.width(),
                              .lowest_bit = wire.min_exponent - wire.frac_bits,
                              .largest = {wire.max_exponent + wire.int_bits - 1, all_ones}});
}

}  // namespace mmalab
