#include "vectors/stimulus/codes.h"

#include "model/blocks/decode.h"

namespace mmalab {
namespace {

constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63;

Code integer_near(const Format& format, bool negative, Code magnitude) {
  if (negative && format.is_signed) {
    return low_bits(0 - std::min(magnitude, format.sign_mask()), format.integer_bits);
  }
  return std::min(magnitude, low_bits(~Code{0}, format.integer_bits) & ~format.sign_mask());
}

Code draw_nan(const Format& format, bool negative, RandomStream& random) {
  if (format.nan_codes != NanCodes::kIeee) {
    return format.default_nan() | (negative ? format.sign_mask() : 0);
  }
  // A payload in the padding alone is a NaN to software, and an infinity to the unit.
  const bool in_padding = format.padding_bits > 0 && random.one_in(2);
  const int payload_bits = format.padding_bits + (in_padding ? 0 : format.frac_bits);
  return format.code_of(negative, format.max_finite_magnitude() + 1) |
         std::max<Code>(random.bits(payload_bits), 1);
}

}  // namespace

ExponentRange normal_range(const Format& format) {
  if (format.is_integer()) return {-format.frac_bits, format.integer_bits - 1 - format.frac_bits};
  return {format.min_exponent(), format.max_exponent()};
}

ExponentRange finite_range(const Format& format) {
  ExponentRange range = normal_range(format);
  if (format.has_zero && !format.is_integer()) range.low -= format.frac_bits;
  return range;
}

int fraction_width(const Format& format) {
  return format.is_integer() ? format.integer_bits - 1 : format.frac_bits;
}

Code code_near(const Format& format, bool negative, int exponent, std::uint64_t fraction) {
  const ExponentRange range = finite_range(format);
  exponent = range.clamp(exponent);
  const Code fixed_point =
      shift_right(kTopBit | fraction >> 1, std::max(63 - exponent + range.low, 0));
  if (format.is_integer()) return integer_near(format, negative, fixed_point);
  const Code magnitude = exponent < format.min_exponent()
                             ? fixed_point
                             : static_cast<Code>(exponent + format.bias) << format.frac_bits |
                                   shift_right(fraction, 64 - format.frac_bits);
  return format.code_of(negative, std::min(magnitude, format.max_finite_magnitude()));
}

Code zero_code(const Format& format, bool negative) {
  return negative && !format.is_integer() && format.has_negative_zero() ? format.sign_mask() : 0;
}

Code negated_code(const Format& format, Code code) {
  if (!format.is_signed) return code;
  if (format.is_integer()) return low_bits(0 - code, format.integer_bits);
  const bool has_no_twin = (code & ~format.sign_mask()) == 0 && !format.has_negative_zero();
  return has_no_twin ? code : code ^ format.sign_mask();
}

std::optional<int> exponent_of(const Format& format, Code code) {
  const auto term = decode(format, code);
  if (format.is_integer() || !term.is_finite() || term.is_zero()) return std::nullopt;
  return term.leading_exponent(format.frac_bits);
}

Code scaled_code(const Format& format, Code code, int shift) {
  const auto exponent = exponent_of(format, code);
  if (!exponent) return code;
  const auto term = decode(format, code);
  return code_near(format, term.negative, *exponent + shift,
                   shift_left(term.significand, 65 - bit_length(term.significand)));
}

std::uint64_t draw_fraction(const Format& format, Pattern pattern, RandomStream& random) {
  switch (pattern) {
    case Pattern::kShort:
      return random.bits(2) << 62;
    case Pattern::kOneBit: {
      const int last = std::max(fraction_width(format) - 1, 0);
      return kTopBit >> (random.one_in(3) ? last : random.between(0, last));
    }
    case Pattern::kOnes:
      return ~std::uint64_t{0};
    case Pattern::kRandom:
      return random.next();
    case Pattern::kZeros:
      break;
  }
  return 0;
}

Code draw_special(const Format& format, RandomStream& random) {
  const bool negative = random.one_in(2);
  const int choice = random.between(0, 9);
  if (choice < 4 && format.has_infinity) {
    return format.code_of(negative, format.max_finite_magnitude() + 1);
  }
  if (choice < 6 && format.has_nan()) return draw_nan(format, negative, random);
  switch (random.between(0, 4)) {
    case 0:
      return code_near(format, negative, finite_range(format).low);
    case 1:
      return code_near(format, negative, normal_range(format).low - 1, ~std::uint64_t{0});
    case 2:
      return code_near(format, negative, finite_range(format).high, ~std::uint64_t{0});
    default:
      return zero_code(format, negative);
  }
}

}  // namespace mmalab
