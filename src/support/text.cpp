#include "support/text.h"

#include <algorithm>
#include <charconv>

#include "support/error.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

template <typename Number>
std::optional<Number> parse_whole(std::string_view text, int base) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, value, base);
  if (problem != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace

void append_part(std::string& text, std::string_view part) {
  text += part;
}

void append_part(std::string& text, char part) {
  text += part;
}

void append_part(std::string& text, long long part) {
  text += std::to_string(part);
}

void append_part(std::string& text, unsigned long long part) {
  text += std::to_string(part);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string_view take_word(std::string_view& text) {
  std::size_t start = 0;
  while (start < text.size() && is_blank(text[start])) ++start;
  std::size_t end = start;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word = text.substr(start, end - start);
  text.remove_prefix(end);
  return word;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  std::string shown = "'";
  for (const char c : text.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte >= 0x7f) {
      shown += "\\x" + to_hex(byte, 8);
    } else {
      shown += c;
    }
  }
  return shown + (text.size() > kLongest ? "...'" : "'");
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-+./:,=@").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

void append_hex(std::string& text, std::uint64_t value, int bits) {
  for (int digit = (bits + 3) / 4 - 1; digit >= 0; --digit) {
    text += "0123456789abcdef"[(value >> (4 * digit)) & 15];
  }
}

std::string to_hex(std::uint64_t value, int bits) {
  std::string text;
  append_hex(text, value, bits);
  return text;
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  if (text.size() > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) {
    text.remove_prefix(2);
  }
  return parse_whole<std::uint64_t>(text, 16);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  return parse_whole<std::int64_t>(text, 10);
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  return parse_whole<std::uint64_t>(text, 10);
}

std::optional<double> parse_real(std::string_view text) {
  const DefaultFloatEnvironment environment;
  const bool negative = text.starts_with('-');
  std::string_view digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  digits.remove_prefix(is_hex ? 2 : 0);
  if (digits.empty() || digits.front() == '-') return std::nullopt;
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, problem] = std::from_chars(
      digits.data(), end, value, is_hex ? std::chars_format::hex : std::chars_format::general);
  if (stop != end) return std::nullopt;
  if (problem != std::errc()) throw Error(quoted_text(text), " is outside the range of fp64");
  return negative ? -value : value;
}

}  // namespace mmalab
