#include "model/blocks/value.h"

#include <charconv>
#include <cmath>
#include <limits>

#include "model/blocks/decode.h"
#include "support/error.h"

namespace mmalab {

Code read_bit_pattern(std::string_view text, const Format& format) {
  const auto code = parse_hex(text);
  if (code && low_bits(*code, format.bits()) == *code) return *code;
  const std::string_view digits = text.substr(lower_case(text).starts_with("0x") ? 2 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789abcdefABCDEF") != digits.npos) {
    throw Error(quoted_text(text), " is not a bit pattern in hex");
  }
  throw Error(quoted_text(text), " is wider than the ", format.bits(), " bits of ", format.name);
}

Code largest_code(const Format& format) {
  if (!format.is_integer()) return format.code_of(false, format.max_finite_magnitude());
  return low_bits(~format.sign_mask(), format.bits());
}

bool is_subnormal_code(const Format& format, Code code) {
  const auto term = decode(format, code);
  return !format.is_integer() && term.has_exponent && !bit_at(term.significand, format.frac_bits);
}

double to_double(const Format& format, Code code) {
  const auto term = decode(format, code);
  if (term.kind == Kind::kNan) return std::numeric_limits<double>::quiet_NaN();
  const double magnitude =
      term.kind == Kind::kInfinite
          ? std::numeric_limits<double>::infinity()
          : std::ldexp(static_cast<double>(term.significand), term.exponent - format.frac_bits);
  return term.negative ? -magnitude : magnitude;
}

std::string decimal_text(const Format& format, Code code) {
  const auto term = decode(format, code);
  const char* sign = term.negative ? "-" : "";
  if (format.is_integer() && format.frac_bits == 0) return concat(sign, term.significand);
  const double value = to_double(format, code);
  const int lowest_bit = term.exponent - format.frac_bits;
  if (term.has_exponent &&
      (std::isinf(value) ||
       static_cast<std::uint64_t>(std::ldexp(std::abs(value), -lowest_bit)) != term.significand)) {
    return concat(sign, "0x", to_hex(term.significand, bit_length(term.significand)), "p",
                  lowest_bit);
  }
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

std::optional<std::uint64_t> ulp_distance(const Format& format, Code from, Code to) {
  const auto x = decode(format, from);
  const auto y = decode(format, to);
  if (!x.is_finite() || !y.is_finite()) return std::nullopt;
  const auto steps_from_zero = [&](Code code, const Term<std::uint64_t>& term) {
    if (format.is_integer()) return term.significand;
    return low_bits(code >> format.padding_bits, format.magnitude_bits());
  };
  const std::uint64_t x_steps = steps_from_zero(from, x);
  const std::uint64_t y_steps = steps_from_zero(to, y);
  if (x.negative != y.negative) return x_steps + y_steps;
  return x_steps > y_steps ? x_steps - y_steps : y_steps - x_steps;
}

}  // namespace mmalab
