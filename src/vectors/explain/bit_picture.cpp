#include "vectors/explain/bit_picture.h"

#include <set>

#include "support/text.h"

namespace mmalab {
namespace {

constexpr int kLostColumns = 24;
constexpr std::size_t kColumnsWithoutGaps = 68;
constexpr std::size_t kMostColumns = 150;
constexpr int kShortestGap = 4;
constexpr int kGapMargin = 2;

struct BitColumn {
  enum class Role { kDigit, kBar, kGap };

  Role role;
  int weight;  // of the digit, or of the one before the bar, or of the gap's first
};

int highest_weight(const BitRow& row) {
  return row.lowest + bit_length(row.bits) - 1;
}

int lowest_one(const BitRow& row) {
  int index = 0;
  while (index < bit_length(row.bits) && !bit_at(row.bits, index)) ++index;
  return row.lowest + index;
}

// Beyond its own bits a row has dots inside the window, which guide the eye to its bar.
char digit_at(const BitRow& row, int weight, int bottom) {
  if (weight >= row.lowest && weight <= highest_weight(row)) {
    return bit_at(row.bits, weight - row.lowest) ? '1' : '0';
  }
  return weight >= bottom || (row.bits != 0 && weight >= row.lowest) ? '.' : ' ';
}

std::vector<BitColumn> choose_columns(const std::vector<BitRow>& rows, int first, int last, int top,
                                      int bottom) {
  std::set<int> bars;
  for (const BitRow& row : rows) {
    if (row.cut) bars.insert(*row.cut);
  }
  const auto repeats = [&](int weight) {
    return weight != top && !bars.contains(weight + 1) &&
           std::all_of(rows.begin(), rows.end(), [&](const BitRow& row) {
             return digit_at(row, weight, bottom) == digit_at(row, weight + 1, bottom);
           });
  };
  const bool needs_gaps = first - last >= static_cast<int>(kColumnsWithoutGaps);
  std::vector<BitColumn> columns;
  for (int start = first; start >= last;) {
    int end = start;
    while (end > last && repeats(end - 1)) --end;
    const bool has_gap = needs_gaps && start - end + 1 >= kShortestGap + 2 * kGapMargin;
    for (int weight = start; weight >= end; --weight) {
      if (has_gap && weight == start - kGapMargin) {
        columns.push_back({BitColumn::Role::kGap, weight});
        weight = end + kGapMargin - 1;
      }
      columns.push_back({BitColumn::Role::kDigit, weight});
    }
    if (bars.contains(end)) columns.push_back({BitColumn::Role::kBar, end});
    start = end - 1;
  }
  return columns;
}

// Labels go where there is room: first the window's top, then the bars, then the gaps.
std::string ruler_of(const std::vector<BitColumn>& columns, int top) {
  constexpr std::size_t kRoom = 16;
  std::string ruler(columns.size() + kRoom, ' ');
  const auto label = [&](std::size_t column) {
    const std::string text = concat(" 2^", columns[column].weight, " ");
    if (trim(ruler.substr(column, text.size())).empty()) ruler.replace(column, text.size(), text);
  };
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role == BitColumn::Role::kDigit && columns[i].weight == top) label(i);
  }
  for (std::size_t i = columns.size(); i-- > 1;) {
    if (columns[i].role == BitColumn::Role::kBar) label(i - 1);
  }
  for (std::size_t i = 1; i < columns.size(); ++i) {
    if (columns[i - 1].role == BitColumn::Role::kGap) label(i);
  }
  return ruler.erase(ruler.find_last_not_of(' ') + 1);
}

// Such as "- 1.01|1 x 2^-3".
std::string lone_row(const BitRow& row) {
  if (row.bits == 0) return "  0";
  constexpr int kMostDigits = 72;
  const int first = highest_weight(row);
  const int last = std::max(lowest_one(row), first - kMostDigits + 1);
  std::string text = concat(row.negative ? "- " : "+ ", row.cut > first ? "|" : "");
  for (int weight = first; weight >= last; --weight) {
    text += digit_at(row, weight, last);
    if (weight > last) text += concat(weight == first ? "." : "", row.cut == weight ? "|" : "");
  }
  return concat(text, last > lowest_one(row) ? ">" : "", " x 2^", first);
}

}  // namespace

BitPicture draw_bits(const std::vector<BitRow>& rows, int top, int bottom) {
  int first = top;
  int last = bottom;
  for (const BitRow& row : rows) {
    if (row.bits == 0) continue;
    first = std::max({first, highest_weight(row), row.cut.value_or(first)});
    if (highest_weight(row) < bottom - kLostColumns) continue;
    last = std::min(last, std::max(lowest_one(row), bottom - kLostColumns));
  }
  const std::vector<BitColumn> columns = choose_columns(rows, first, last, top, bottom);

  BitPicture picture;
  for (const BitRow& row : rows) {
    std::string text = row.bits == 0 ? "  " : row.negative ? "- " : "+ ";
    for (const auto& [role, weight] : columns) {
      const char digit = digit_at(row, weight, bottom);
      if (role == BitColumn::Role::kDigit) text += digit;
      if (role == BitColumn::Role::kBar) text += row.cut == weight ? '|' : ' ';
      if (role == BitColumn::Role::kGap) text += digit == ' ' ? ' ' : ':';
    }
    if (row.bits != 0 && lowest_one(row) < last) text += '>';
    if (columns.size() > kMostColumns) text = lone_row(row);
    picture.has_gaps |= text.find(':') != std::string::npos;
    picture.is_clipped |= text.find('>') != std::string::npos;
    picture.rows.push_back(text.erase(text.find_last_not_of(' ') + 1));
  }
  if (columns.size() <= kMostColumns) picture.ruler = ruler_of(columns, top);
  return picture;
}

}  // namespace mmalab
