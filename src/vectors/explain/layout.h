// Plain-text layout for reports.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mmalab {

inline constexpr std::size_t kPageWidth = 100;

using TextRow = std::vector<std::string>;

// Indented columns under a heading row, which may be empty. A column with nothing below its
// heading is left out. `alignment` has an 'l' or an 'r' for each column; the last one repeats.
std::string columns_text(const TextRow& heading, const std::vector<TextRow>& rows,
                         std::string_view alignment);

// `lead` and then `text`, broken at blanks to fit the page, with later lines indented.
std::string wrapped_text(const std::string& lead, std::string_view text, std::size_t indent);

// Ascending numbers as "0-3, 8".
std::string ranges_text(const std::vector<int>& numbers);

// "1 block", "2 blocks".
std::string count_text(std::size_t count, std::string_view noun);

}  // namespace mmalab
