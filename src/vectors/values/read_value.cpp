#include "vectors/values/read_value.h"

#include <algorithm>

#include "model/blocks/caster.h"
#include "vectors/values/real.h"

namespace mmalab {
namespace {

bool is_all_hex(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
}

}  // namespace

ReadValue round_into(const Real& value, const Format& format, const Conversion& conversion) {
  using enum CastValue::Change;
  if (value.is_nan() && !format.has_nan()) throw Error(format.name, " has no NaN");
  Caster caster(format, {.rounding = conversion.mode,
                         .overflow = conversion.overflow,
                         .random_bits = std::max(conversion.random.bits, 1)});
  const CastValue result = caster.convert(value.term(), 0, conversion.random.value);
  return {.code = result.code,
          .rounded = result.change != kNone,
          .out_of_range =
              result.change == kOverflowed || (result.change == kUnderflowed && !format.has_zero)};
}

bool is_bit_pattern(std::string_view text) {
  return lower_case(text).starts_with("0x") && is_all_hex(text.substr(2));
}

bool could_be_bare_hex(std::string_view text, const Format& format) {
  return is_all_hex(text) && text.size() == to_hex(0, format.bits()).size();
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
