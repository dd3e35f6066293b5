#include "matrix/files/printout.h"

#include <algorithm>
#include <cctype>

#include "matrix/files/text_number.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

constexpr std::string_view kPrintoutBlanks = " \t\r\n";
constexpr std::size_t kNowhere = std::string_view::npos;

bool ends_with_call(std::string_view before) {
  const std::string text =
      lower_case(before.substr(0, before.find_last_not_of(kPrintoutBlanks) + 1));
  return std::ranges::any_of(std::array{"tensor(", "array(", "float16(", "float32(", "float64("},
                             [&](const char* call) { return text.ends_with(call); });
}

bool starts_with_number(std::string_view text) {
  return parse_cell(text.substr(0, text.find_first_of(" \t\r\n,])\xc2"))).has_value();
}

// MPI starts each line with the rank, as [0] or [1,0]<stdout>:.
bool starts_with_rank(std::string_view text) {
  const std::size_t end = text.find_first_not_of("0123456789,", 1);
  if (end == kNowhere || text[end] != ']') return false;
  const std::size_t next = text.find_first_of("[\n", end);
  return next != kNowhere && text[next] == '[' && ends_with_call(text.substr(0, next));
}

// The first bracket that opens an array, unlike those of In [3], Out[3], [INFO] and torch.Size([2,
// 3]).
std::size_t array_start(std::string_view text) {
  for (std::size_t at = text.find('['), inner = 0; at != kNowhere; at = text.find('[', inner)) {
    inner = text.find_first_not_of("[ \t\r\n\u00a0", at);
    if (text.substr(at).starts_with("[[")) return at;
    const std::string_view before = text.substr(0, at);
    const bool is_index = at > 0 && std::isalnum(static_cast<unsigned char>(before.back())) != 0;
    if (inner != kNowhere && !is_index && !starts_with_rank(text.substr(at)) &&
        !before.ends_with("Size(") && !before.ends_with("In ") &&
        starts_with_number(text.substr(inner))) {
      return at;
    }
  }
  return kNowhere;
}

// The number in a lone line such as "tensor(8.1459, device='cuda:0')", which a dot product gives.
std::size_t scalar_start(std::string_view text) {
  const std::size_t open = text.find('(');
  const bool is_scalar = open != kNowhere && text.find('[', open) == kNowhere &&
                         text.find_last_not_of(kPrintoutBlanks) < text.find('\n', open) &&
                         ends_with_call(text.substr(0, open + 1)) &&
                         starts_with_number(text.substr(open + 1)) &&
                         text.find(')') == text.rfind(')');
  return is_scalar ? open + 1 : kNowhere;
}

// A damaged array is still read from its first bracket, so that its fault is named.
std::size_t printout_start(std::string_view text) {
  const std::size_t start = std::min(array_start(text), scalar_start(text));
  return start == kNowhere ? text.find('[') : start;
}

// A logger repeats its prefix, such as "[rank0]: " or a time, on each line of the array.
std::string without_log_prefixes(std::string_view text) {
  const std::size_t start = array_start(text);
  if (start == kNowhere) return std::string(text);
  const std::string_view before = text.substr(0, start);
  const std::string_view first = before.substr(before.rfind('\n') + 1);
  const auto is_alike = [](char x, char y) {
    return x == y || (x >= '0' && x <= '9' && y >= '0' && y <= '9');
  };
  std::vector<std::string> lines;
  for (std::string_view line : split(text.substr(start), '\n')) {
    std::string_view prefix(line.begin(), std::ranges::mismatch(line, first, is_alike).in1);
    prefix = prefix.substr(0, prefix.find_last_of(" :]") + 1);
    // What could be part of the array stays.
    const bool is_foreign = prefix.find_first_not_of("0123456789+-.,e[] \t") != kNowhere;
    if (!lines.empty() && (is_foreign || (prefix.ends_with("] ") && first.starts_with('['))))
      line.remove_prefix(prefix.size());
    lines.emplace_back(line);
  }
  return concat(before, join(lines, "\n"));
}

class PrintoutParser {
 public:
  explicit PrintoutParser(std::string_view text)
      : text_(without_log_prefixes(text)), rest_(text_) {}

  Array parse(const std::string& name) {
    const std::size_t start = printout_start(text_);
    if (start == kNowhere) throw Error(name, ": a printout needs brackets");
    rest_.remove_prefix(start);
    try {
      if (rest_.starts_with('[')) {
        read_list(0);
      } else {
        read_number(rest_.substr(0, rest_.find_first_of(" ,)")));
      }
      read_ending();
    } catch (const Error& error) {
      const std::string_view before(text_.data(), text_.size() - rest_.size());
      throw Error(name, ":", std::ranges::count(before, '\n') + 1, ": ", error.what());
    }
    if (std::ranges::count(printing_.gaps, 0) == std::ssize(shape_)) printing_.gaps.clear();
    ArrayBuilder builder(shape_, fp64_format());
    builder.write(0, codes_);
    Array array = std::move(builder).finish(name);
    array.from_text = true;
    array.printing = printing_;
    if (is_unsigned_) {
      array.notes.push_back(name +
                            ": a printout holds values, even of an unsigned type; for raw codes, "
                            "save the array as .npy");
    }
    return array;
  }

 private:
  void read_list(std::size_t axis) {
    if (axis == kMostAxes) throw Error("an array has at most ", kMostAxes, " axes");
    const bool is_new = axis == shape_.size();
    if (is_new && !codes_.empty()) throw Error("a list stands where a number belongs");
    shape_.resize(std::max(shape_.size(), axis + 1));
    printing_.gaps.resize(shape_.size());
    rest_.remove_prefix(1);
    std::size_t count = 0;
    std::size_t gap = 0;
    for (std::string_view word = next_word(); word != "]"; word = next_word()) {
      if (word == "[") {
        read_list(axis + 1);
        ++count;
        continue;
      }
      if (word == "..." || word == "…") {
        if (gap > 0 || count == 0) throw Error("'...' must stand once, after some elements");
        gap = count;
      } else {
        if (axis + 1 != shape_.size()) throw Error("a number stands where a list belongs");
        read_number(word);
        ++count;
      }
      rest_.remove_prefix(word.size());
    }
    if (!is_new && (count != shape_[axis] || gap != printing_.gaps[axis])) {
      throw Error("this list shows ", count, " elements, and the first shows ", shape_[axis],
                  count == shape_[axis] ? ", with '...' in another place" : "");
    }
    shape_[axis] = count;
    printing_.gaps[axis] = gap;
    rest_.remove_prefix(1);
  }

  // It stays at the start of rest_. Text from a web page has no-break spaces.
  std::string_view next_word() {
    constexpr std::string_view kNoBreakSpace = "\u00a0";
    while (rest_.find_first_of(" \t\r\n,") == 0 || rest_.starts_with(kNoBreakSpace)) {
      rest_.remove_prefix(rest_.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
    }
    if (rest_.empty()) throw Error("the text ends before its last ']'");
    return rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(" \t\r\n,[]\xc2"), 1));
  }

  void read_number(std::string_view word) {
    const auto number = parse_cell(word);
    if (!number || number->is_raw_code) throw Error(quoted_text(word), " is not a number");
    codes_.push_back(number->code);
    printing_.see(word);
  }

  void read_ending() {
    const std::size_t stray = rest_.find(']') < rest_.find('[') ? rest_.find(']') : kNowhere;
    if (const std::size_t more = std::min(stray, array_start(rest_)); more != kNowhere) {
      rest_.remove_prefix(more);
      throw Error("more brackets follow the array; keep one array in a file");
    }
    read_stated_shape();
    read_type();
  }

  // NumPy names the shape of an array that it shortens.
  void read_stated_shape() {
    constexpr std::string_view kMark = "shape=(";
    const std::size_t mark = rest_.find(kMark);
    if (mark > rest_.find(')') || mark == kNowhere || codes_.empty()) return;
    rest_.remove_prefix(mark + kMark.size());
    Shape stated;
    for (const std::string_view word : split(rest_.substr(0, rest_.find(')')), ',')) {
      const auto length = parse_unsigned(trim(word));
      if (length) stated.push_back(*length);
      if (!length && !trim(word).empty())
        throw Error(quoted_text(word), " is not the length of an axis");
    }
    bool fits = stated.size() == shape_.size();
    for (std::size_t axis = 0; fits && axis < stated.size(); ++axis)
      fits = printing_.gaps[axis] > 0 ? shape_[axis] <= stated[axis] : shape_[axis] == stated[axis];
    if (!fits)
      throw Error("it shows ", shape_text(shape_), ", and its shape= says ", shape_text(stated));
    if (std::ranges::count(printing_.gaps, 0) < std::ssize(shape_)) printing_.shape = stated;
  }

  void read_type() {
    static constexpr std::array<Named<std::string_view>, 6> kTypes{{{"bfloat16", "bf16"},
                                                                    {"float16", "fp16"},
                                                                    {"float32", "fp32"},
                                                                    {"float64", "fp64"},
                                                                    {"float8_e4m3fn", "e4m3"},
                                                                    {"float8_e5m2", "e5m2"}}};
    const std::size_t mark = rest_.find("dtype=");
    if (mark == kNowhere) return;
    std::string_view type = rest_.substr(mark + std::string_view("dtype=").size());
    type = type.substr(0, type.find_first_of(",) \r\n"));
    type = type.substr(type.rfind('.') + 1);
    is_unsigned_ = type.starts_with("uint");
    const auto* known = std::ranges::find(kTypes, type, &Named<std::string_view>::name);
    if (known != kTypes.end()) printing_.type = format_named(known->value);
  }

  std::string text_;
  std::string_view rest_;
  Shape shape_;
  std::vector<Code> codes_;
  Printing printing_;
  bool is_unsigned_ = false;
};

}  // namespace

Array parse_printout(std::string_view text, const std::string& name) {
  const DefaultFloatEnvironment environment;
  return PrintoutParser(text).parse(name);
}

std::optional<Array> read_printout(const InputFile& file) {
  constexpr std::size_t kLongestPreamble = 1024;
  const char* marks = file.size() < kLongestPreamble ? "[(" : "[";
  if (file.bytes_at(0, kLongestPreamble).find_first_of(marks) == kNowhere) return std::nullopt;
  std::string lines;
  file.for_each_line([&](std::string_view line, std::uint64_t) { lines.append(line) += '\n'; });
  const std::string_view text = lines;
  const std::size_t start = printout_start(text);
  if (start == kNowhere) return std::nullopt;
  const auto line_up_to = [&](std::size_t end) {
    const std::string_view before = text.substr(0, end);
    return trim(before.substr(before.rfind('\n') + 1));
  };
  // A table may have brackets in its title, or end with a comment such as "# in [m]".
  const std::string_view last_line = line_up_to(text.find_last_not_of(kPrintoutBlanks) + 1);
  const bool ends_as_array = last_line.ends_with(']') && last_line.find_first_of("#%/") != 0;
  // After a label, a matrix differs from a title by going on in the next line.
  const std::string_view label = line_up_to(start);
  const std::string_view first_row = text.substr(start, text.find('\n', start) - start);
  const bool goes_on = std::ranges::count(first_row, '[') > std::ranges::count(first_row, ']') &&
                       label.find_first_of("#%/") != 0;
  const bool starts_as_matrix = first_row.starts_with("[[") && (label.empty() || goes_on);
  if (!ends_with_call(text.substr(0, start)) && !ends_as_array && !starts_as_matrix)
    return std::nullopt;
  return parse_printout(text, file.name());
}

void require_whole(const Array& array) {
  if (!array.printing || array.printing->gaps.empty()) return;
  throw Error(array.name, " is a printout that leaves elements out; only a claimed result may be");
}

}  // namespace mmalab
