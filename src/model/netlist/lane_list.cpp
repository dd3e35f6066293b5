#include "model/netlist/lane_list.h"

#include <cstdint>

#include "support/error.h"

namespace mmalab {

int evaluate_index(std::string_view text, const IndexLetters& letters) {
  constexpr std::int64_t kLargestIndex = 1 << 20;
  std::int64_t total = 0;
  std::int64_t term = 0;
  std::int64_t sign = 1;
  char operation = '+';
  for (std::string_view rest = text;;) {
    const std::size_t end = rest.find_first_of("+-*/");
    const std::string_view word = trim(rest.substr(0, end));
    if (word == "i" && !letters.i) throw Error("i has a value only in a block with `repeat`");
    const std::optional<std::int64_t> value = word == "n"   ? letters.n
                                              : word == "i" ? letters.i.value_or(0)
                                                            : parse_integer(word);
    if (!value && trim(text).starts_with('-')) {
      throw Error(quoted_text(trim(text)), " is not an index: lanes count up from 0, never back");
    }
    if (!value) {
      throw Error(quoted_text(trim(text)), " is not an index: use integers, N and i, with + - * /");
    }
    if (operation == '/' && *value == 0) throw Error(quoted_text(trim(text)), " divides by 0");
    if (*value > kLargestIndex || term > kLargestIndex || total > kLargestIndex ||
        total < -kLargestIndex) {
      break;
    }
    if (operation == '*' || operation == '/') {
      term = operation == '*' ? term * *value : term / *value;
    } else {
      total += sign * term;
      sign = operation == '-' ? -1 : 1;
      term = *value;
    }
    if (end == std::string_view::npos) {
      if (term > kLargestIndex) break;
      return static_cast<int>(total + sign * term);
    }
    operation = rest[end];
    rest.remove_prefix(end + 1);
  }
  throw Error(quoted_text(trim(text)), " is too large for an index");
}

std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  bool is_inside = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == ']') is_inside = text[at] == '[';
    if (is_inside || text[at] != separator) continue;
    parts.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  parts.push_back(trim(text.substr(start)));
  return parts;
}

std::string_view block_named_by(std::string_view item) {
  return trim(item.substr(0, item.find('[')));
}

std::vector<int> lanes_named_by(std::string_view item, int count, const IndexLetters& letters) {
  const std::size_t open = item.find('[');
  std::vector<std::string_view> fields{"", ""};
  if (open != std::string_view::npos) {
    fields = split(item.substr(open + 1, item.size() - open - 2), ':');
    if (item.back() != ']' || fields.empty() || fields.size() > 3) {
      throw Error(quoted_text(item), " is not NAME, NAME[LANE] or NAME[FIRST:END:STRIDE]");
    }
  }
  const auto field = [&](std::size_t index, int otherwise) {
    const bool is_given =
        index < fields.size() && (fields.size() == 1 || !trim(fields[index]).empty());
    return is_given ? evaluate_index(fields[index], letters) : otherwise;
  };
  const int first = field(0, 0);
  const int end = field(1, fields.size() == 1 ? first + 1 : count);
  const int stride = field(2, 1);
  const std::string named =
      concat(quoted_text(item), letters.i ? concat(" with i = ", *letters.i) : "");
  if (stride < 1) throw Error(named, " needs a stride of 1 or more");
  std::vector<int> lanes;
  for (int lane = first; lane < end || (lane == first && first >= count); lane += stride) {
    if (lane < 0 || lane >= count) {
      throw Error(named, " reads lane ", lane, ", and ", block_named_by(item), " has only ",
                  count == 1 ? "lane 0" : concat("lanes 0 to ", count - 1));
    }
    lanes.push_back(lane);
  }
  if (lanes.empty()) throw Error(named, " has no lane: END is the first lane not taken");
  return lanes;
}

}  // namespace mmalab
