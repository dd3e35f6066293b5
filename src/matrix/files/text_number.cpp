#include "matrix/files/text_number.h"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>

namespace mmalab {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool looks_grouped(std::string_view digits, std::size_t mark) {
  return mark >= 1 && mark <= 3 && digits.size() == mark + 4 && digits[0] != '0' &&
         digits.find('e') == std::string_view::npos;
}

// parse_real() refuses what is too small for fp64, and does not tell it from what is too large.
std::optional<double> nearest_double(const std::string& text) {
  try {
    return parse_real(text);
  } catch (const Error&) {
    static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
    const double value = ::strtod_l(text.c_str(), nullptr, plain);
    if (std::isinf(value)) throw;
    return value;
  }
}

}  // namespace

std::optional<TextNumber> parse_cell(std::string_view text) {
  std::string_view rest = text;
  const bool negative = take_prefix(rest, "-") || take_prefix(rest, "\u2212");
  const bool has_sign = negative || take_prefix(rest, "+");
  const bool is_hex = take_prefix(rest, "0x") || take_prefix(rest, "0X");
  std::string digits = rest == "\u221e" ? "inf" : lower_case(rest);
  if (is_hex && digits.find('p') == std::string::npos) {
    const auto code = parse_hex(text);
    if (!code || has_sign) return std::nullopt;
    return TextNumber{.code = *code, .is_raw_code = true};
  }

  TextNumber cell;
  if (!is_hex) std::ranges::replace(digits, 'd', 'e');
  if (const std::size_t mark = digits.find_first_of(".,"); mark != std::string::npos) {
    // A comma at either end separates cells.
    if (digits[mark] == ',' && (mark == 0 || mark + 1 == digits.size())) return std::nullopt;
    cell.decimal_mark = digits[mark];
    cell.looks_grouped = !is_hex && looks_grouped(digits, mark);
    digits[mark] = '.';
  }
  const auto value = nearest_double(concat(negative ? "-" : "+", is_hex ? "0x" : "", digits));
  if (!value) return std::nullopt;
  cell.code = std::bit_cast<Code>(*value);
  return cell;
}

std::string_view trim_cell(std::string_view text) {
  // The no-break space in UTF-8 and in Windows-1252, and the byte-order mark of a joined file.
  constexpr std::array<std::string_view, 4> kSpaces{"\u00a0", "\u202f", "\ufeff", "\xa0"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    if (text.empty() || ((text.front() | text.back()) & 0x80) == 0) break;
    for (const std::string_view space : kSpaces) {
      take_prefix(text, space);
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace mmalab
