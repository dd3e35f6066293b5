#include "vectors/explain/read_value.h"

#include <climits>

#include "model/blocks/convert.h"
#include "vectors/explain/real.h"

namespace mmalab {
namespace {

bool is_all_hex(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
}

// P3109 clamps where a format has no infinity. OCP and FNUZ give NaN, but as in IEEE 754 a finite
// value that is rounded toward zero stops at the largest one.
Overflow usual_overflow(const Format& format, const Real& value, Rounding mode) {
  const bool is_p3109 = format.name.starts_with("binary") && find_format(format.name);
  const bool toward_zero = mode == Rounding::kTowardZero ||
                           mode == (value.is_negative() ? Rounding::kUp : Rounding::kDown);
  const bool clamps = is_p3109 || format.has_infinity || (toward_zero && value.is_finite());
  return clamps ? Overflow::kSatNone : Overflow::kInfinity;
}

ReadValue round_to_integer(const Term<Wide>& term, const Format& format,
                           const Conversion& conversion) {
  constexpr int kWidestInteger = 64;
  Wide magnitude = shift_left(Wide{1}, kWidestInteger);
  if (term.is_finite() && term.exponent < 0) {
    magnitude = shift_right(term.significand, -term.exponent);
    if (rounds_away(conversion.mode, term.negative, bit_at(magnitude, 0), term.significand,
                    -term.exponent, conversion.random)) {
      magnitude += 1;
    }
  } else if (term.is_finite()) {
    magnitude = shift_left(term.significand, std::min(term.exponent, kWidestInteger));
  }
  const Code code = encode_integer(format, term.negative, magnitude, true);
  return {.code = code, .out_of_range = magnitude != decode(format, code).significand};
}

ReadValue round_to_float(const Real& value, const Format& format, const Conversion& conversion) {
  Term<Wide> term = value.term();
  const Overflow overflow =
      conversion.overflow.value_or(usual_overflow(format, value, conversion.mode));
  // Without a zero to round to, every negative value lies below the range.
  if (!format.has_zero && term.negative && term.has_exponent) term.exponent = 0;

  Rounder unbounded{
      .grid = grid_of(format), .mode = conversion.mode, .random_bits = conversion.random.bits};
  unbounded.grid.max_exponent = INT_MAX;
  unbounded.grid.has_infinity = unbounded.grid.is_signed = true;
  const Real rounded(round(unbounded, term, conversion.random.value), format.frac_bits);

  const Code code = project(term, 0, format, conversion.mode, overflow, conversion.random);
  return {.code = code, .out_of_range = Real(format, code) != rounded};
}

}  // namespace

ReadValue round_into(const Real& value, const Format& format, const Conversion& conversion) {
  if (value.is_nan() && !format.has_nan()) throw Error(format.name, " has no NaN");
  ReadValue result = format.is_integer() ? round_to_integer(value.term(), format, conversion)
                                         : round_to_float(value, format, conversion);
  result.rounded = Real(format, result.code) != value;
  return result;
}

bool is_bit_pattern(std::string_view text) {
  return lower_case(text).starts_with("0x") && is_all_hex(text.substr(2));
}

bool could_be_bare_hex(std::string_view text, const Format& format) {
  return is_all_hex(text) && text.size() == to_hex(0, format.bits()).size();
}

Code read_bit_pattern(std::string_view text, const Format& format) {
  const auto code = parse_hex(text);
  if (code && low_bits(*code, format.bits()) == *code) return *code;
  if (!is_all_hex(text) && !is_bit_pattern(text)) {
    throw Error(quoted_text(text), " is not a bit pattern in hex");
  }
  throw Error(quoted_text(text), " is wider than the ", format.bits(), " bits of ", format.name);
}

Real read_number(std::string_view text) {
  const std::size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const std::string body = lower_case(text.substr(sign));
  if (body.starts_with("0x") && body.find('p') == std::string::npos) {
    throw Error(quoted_text(text), " is neither a bit pattern, which has only hex digits, nor a ",
                "hex float, which needs an exponent as in 0x1.8p0");
  }
  const bool is_power = body.starts_with("2^");
  const auto number =
      Real::parse(concat(text.substr(0, sign), is_power ? "0x1p" + body.substr(2) : body));
  // Nobody pads a decimal number with zeros, and every dump pads its bit patterns.
  if (is_all_hex(text) && (!number || (text.size() > 1 && text.front() == '0'))) {
    throw Error(quoted_text(text), " looks like a bit pattern: write 0x in front of it, or give ",
                "--hex to read every value as one");
  }
  if (!number) {
    throw Error(quoted_text(text), " is not a number such as -1.5e-3, 0x1.8p-3, 2^-24, inf or nan",
                ", nor a bit pattern such as 0x3c00");
  }
  return *number;
}

ReadValue read_value(std::string_view text, const Format& format, const Conversion& conversion) {
  if (is_bit_pattern(text)) return {.code = read_bit_pattern(text, format), .is_bit_pattern = true};
  return round_into(read_number(text), format, conversion);
}

std::vector<std::string> list_words(std::string_view text) {
  std::string line(text);
  std::replace_if(
      line.begin(), line.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  std::string_view list = trim(line);
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  std::vector<std::string> words;
  for (std::string_view part : split(list, ',')) {
    if (trim(part).empty()) throw Error("a value is missing in ", quoted_text(text));
    for (auto word = take_word(part); !word.empty(); word = take_word(part)) {
      words.emplace_back(word);
    }
  }
  return words;
}

}  // namespace mmalab
