// Small string helpers. They use the standard library alone, and no locale.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace mmalab {

// Not inline: nearly every message is built from these, and inlining them slows the build.
void append_part(std::string& text, std::string_view part);
void append_part(std::string& text, char part);
void append_part(std::string& text, long long part);
void append_part(std::string& text, unsigned long long part);
template <std::integral Number>
void append_part(std::string& text, Number part) {
  using Widest = std::conditional_t<std::is_signed_v<Number>, long long, unsigned long long>;
  append_part(text, static_cast<Widest>(part));
}

// Strings, characters and integers, one after the other.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append_part(text, parts), ...);
  return text;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::vector<std::string_view> split(std::string_view text, char separator);
// Removes the first run of non-blank characters from `text` and returns it; empty at the end.
std::string_view take_word(std::string_view& text);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// A user's text for a message: in quotes, shortened, with control characters escaped.
std::string quoted_text(std::string_view text);
// One word for a POSIX shell, quoted only where it needs to be.
std::string shell_word(std::string_view text);

// Lower-case hex, padded to the digits that `bits` needs.
std::string to_hex(std::uint64_t value, int bits);
void append_hex(std::string& text, std::uint64_t value, int bits);

// Each takes the whole of `text`, or gives nothing. Hex may start with 0x, in either case.
std::optional<std::uint64_t> parse_hex(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<std::uint64_t> parse_unsigned(std::string_view text);
// A decimal number, a hex float with 0x, inf or nan, to the nearest double. Throws Error for a
// number beyond a double's range.
std::optional<double> parse_real(std::string_view text);

}  // namespace mmalab
