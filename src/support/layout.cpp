#include "support/layout.h"

#include <algorithm>
#include <cstdio>

#include "support/text.h"

namespace mmalab {

std::string columns_text(const TextRow& heading, const std::vector<TextRow>& rows,
                         std::string_view alignment, std::size_t indent) {
  std::vector<std::size_t> widths(heading.size());
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (std::size_t i = 0; i < heading.size(); ++i) {
    if (widths[i] > 0) widths[i] = std::max(widths[i], heading[i].size());
  }
  const auto line_of = [&](const TextRow& row) {
    std::string line(indent, ' ');
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string padding(widths[i] - row[i].size(), ' ');
      const bool is_right = alignment[std::min(i, alignment.size() - 1)] == 'r';
      line += is_right ? concat(padding, row[i], "  ") : concat(row[i], padding, "  ");
    }
    return line.erase(line.find_last_not_of(' ') + 1) + "\n";
  };
  std::string text = heading.empty() || rows.empty() ? "" : line_of(heading);
  for (const TextRow& row : rows) text += line_of(row);
  return text;
}

std::string wrapped_text(const std::string& lead, std::string_view text, std::size_t indent) {
  std::string done;
  std::string line = lead + std::string(take_word(text));
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    // A sign stays with the word before it, since Markdown would begin a list with it.
    std::string_view rest = text;
    const std::string_view next = take_word(rest);
    const std::size_t sign = next == "+" || next == "-" ? 2 : 0;
    if (line.size() + 1 + word.size() + sign > kPageWidth) {
      done += line + "\n";
      line = concat(std::string(indent, ' '), word);
    } else {
      line += concat(" ", word);
    }
  }
  return done + line + "\n";
}

std::string ranges_text(const std::vector<int>& numbers, std::string_view separator) {
  std::vector<std::string> runs;
  for (std::size_t first = 0; first < numbers.size();) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(concat(numbers[first], last > first ? concat("-", numbers[last]) : ""));
    first = last + 1;
  }
  return join(runs, separator);
}

std::string number_text(const char* format, double value) {
  std::string text(std::snprintf(nullptr, 0, format, value), '\0');
  std::snprintf(text.data(), text.size() + 1, format, value);
  return text;
}

std::string with_commas(std::uint64_t count) {
  std::string text = concat(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string count_text(std::size_t count, std::string_view noun) {
  return concat(with_commas(count), " ", noun, count == 1 ? "" : "s");
}

}  // namespace mmalab
