// Plain-text layout for reports.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mmalab {

inline constexpr std::size_t kPageWidth = 100;

using TextRow = std::vector<std::string>;

// Columns under a heading row, which may be empty. A column with nothing below its
// heading is left out. `alignment` has an 'l' or an 'r' for each column; the last one repeats.
std::string columns_text(const TextRow& heading, const std::vector<TextRow>& rows,
                         std::string_view alignment, std::size_t indent = 2);

// `lead` and then `text`, broken at blanks to fit the page, with later lines indented.
std::string wrapped_text(const std::string& lead, std::string_view text, std::size_t indent);

// Ascending numbers as "0-3, 8".
std::string ranges_text(const std::vector<int>& numbers, std::string_view separator = ", ");

// 120000 as "120,000".
std::string with_commas(std::uint64_t count);

// By a printf format, such as "%.1f".
std::string number_text(const char* format, double value);

// "1 block", "2,000 blocks".
std::string count_text(std::size_t count, std::string_view noun);

}  // namespace mmalab
