#include "matrix/files/matrix_market.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "matrix/files/text_number.h"

namespace mmalab {
namespace {

enum class Symmetry { kGeneral, kSymmetric, kSkew };

constexpr std::array<Named<bool>, 2> kIsSparse{{{"array", false}, {"coordinate", true}}};
constexpr std::array<Named<bool>, 5> kHasValues{{
    {"real", true},
    {"double", true},
    {"integer", true},
    {"unsigned-integer", true},
    {"pattern", false},
}};
constexpr std::array<Named<Symmetry>, 4> kSymmetries{{
    {"general", Symmetry::kGeneral},
    {"symmetric", Symmetry::kSymmetric},
    {"hermitian", Symmetry::kSymmetric},
    {"skew-symmetric", Symmetry::kSkew},
}};

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (auto word = take_word(line); !word.empty(); word = take_word(line)) words.push_back(word);
  return words;
}

// Nothing is allocated for the sizes in the header until the entries have been read.
class MatrixMarketReader {
 public:
  void take(std::string_view line, std::uint64_t number) {
    line = trim_cell(line);
    if (!has_banner_ && has_matrix_market_banner(line)) return take_banner(words_of(line));
    if (line.empty() || line.starts_with('%') || line == "\x1a") return;
    if (!has_banner_) throw Error("expected the banner, %%MatrixMarket matrix ...");
    if (shape_.empty()) return take_sizes(words_of(line));
    if (is_sparse_) return take_entry(words_of(line), number);
    for (const std::string_view word : words_of(line)) {
      require_room();
      values_.push_back(value_of(word));
    }
  }

  Array finish(const std::string& name) {
    if (shape_.empty()) throw Error("the file ends before the line with its sizes");
    if (values_.size() < promised_) {
      throw Error("the file is cut short: it has ", values_.size(), " of ", promised_, " entries");
    }
    require_distinct_positions();
    ArrayBuilder matrix(shape_, format_named("fp64"));
    std::size_t next = 0;
    const auto place_next = [&](std::size_t row, std::size_t column) {
      const Code value = values_[next++];
      if (symmetry_ != Symmetry::kGeneral) {
        const Code sign = symmetry_ == Symmetry::kSkew ? Code{1} << 63 : 0;
        matrix.set(column * shape_[1] + row, value ^ sign);
      }
      matrix.set(row * shape_[1] + column, value);
    };
    for (const Position& position : positions_) place_next(position.row, position.column);
    for (std::size_t column = 0; next < values_.size(); ++column) {
      const std::size_t top = symmetry_ == Symmetry::kGeneral ? 0
                              : symmetry_ == Symmetry::kSkew  ? column + 1
                                                              : column;
      for (std::size_t row = top; row < shape_[0]; ++row) place_next(row, column);
    }
    Array array = std::move(matrix).finish(name);
    array.from_text = true;
    return array;
  }

 private:
  struct Position {
    std::size_t row;
    std::size_t column;
    std::uint64_t line;
  };

  void take_banner(const std::vector<std::string_view>& words) {
    if (words.size() != 5 || lower_case(words[1]) != "matrix") {
      throw Error("the banner must read %%MatrixMarket matrix LAYOUT FIELD SYMMETRY");
    }
    is_sparse_ = value_in(kIsSparse, words[2]);
    has_values_ = value_in(kHasValues, words[3]);
    symmetry_ = value_in(kSymmetries, words[4]);
    if (!has_values_ && !is_sparse_) throw Error("a pattern needs the coordinate layout");
    has_banner_ = true;
  }

  void take_sizes(const std::vector<std::string_view>& words) {
    if (words.size() != (is_sparse_ ? 3 : 2)) {
      throw Error("expected the sizes: rows, columns", is_sparse_ ? " and entries" : "");
    }
    const std::size_t rows = whole_number(words[0]);
    const Shape shape{rows, whole_number(words[1])};
    promised_ = checked_size(shape);
    if (symmetry_ != Symmetry::kGeneral) {
      if (rows != shape[1]) throw Error("a matrix with a symmetry must be square");
      promised_ = (symmetry_ == Symmetry::kSkew ? promised_ - rows : promised_ + rows) / 2;
    }
    if (is_sparse_) promised_ = whole_number(words[2]);
    shape_ = shape;
  }

  void take_entry(const std::vector<std::string_view>& words, std::uint64_t line) {
    if (words.size() != (has_values_ ? 3 : 2)) {
      throw Error("expected a row, a column", has_values_ ? " and a value" : " and no value");
    }
    require_room();
    const std::size_t row = whole_number(words[0]);
    const std::size_t column = whole_number(words[1]);
    if (row < 1 || row > shape_[0] || column < 1 || column > shape_[1]) {
      throw Error("(", row, ", ", column, ") is outside ", shape_text(shape_),
                  "; rows and columns count from 1");
    }
    const Code value = has_values_ ? value_of(words[2]) : std::bit_cast<Code>(1.0);
    if (symmetry_ == Symmetry::kSkew && row == column && value << 1 != 0) {
      throw Error("a skew-symmetric matrix has zeros on its diagonal");
    }
    positions_.push_back({row - 1, column - 1, line});
    values_.push_back(value);
  }

  void require_room() const {
    if (values_.size() == promised_) throw Error("more than the ", promised_, " entries promised");
  }

  // Some readers add repeated entries and others keep the last.
  void require_distinct_positions() const {
    std::vector<Position> sorted = positions_;
    for (Position& position : sorted) {
      if (symmetry_ != Symmetry::kGeneral && position.row < position.column) {
        std::swap(position.row, position.column);
      }
    }
    const auto key = [](const Position& position) {
      return std::pair(position.row, position.column);
    };
    std::ranges::stable_sort(sorted, {}, key);
    if (const auto twice = std::ranges::adjacent_find(sorted, {}, key); twice != sorted.end()) {
      throw Error("lines ", twice->line, " and ", (twice + 1)->line, " both give the entry (",
                  twice->row + 1, ", ", twice->column + 1, "); add them up, or remove one");
    }
  }

  static std::size_t whole_number(std::string_view word) {
    if (const auto number = parse_unsigned(word)) return *number;
    throw Error(quoted_text(word), " is not a whole number");
  }

  static Code value_of(std::string_view word) {
    const auto cell = parse_cell(word);
    if (!cell || cell->is_raw_code) throw Error(quoted_text(word), " is not a number");
    if (cell->decimal_mark == ',') {
      throw Error(quoted_text(word), " has a comma; Matrix Market takes decimal points");
    }
    return cell->code;
  }

  bool has_banner_ = false;
  bool is_sparse_ = false;
  bool has_values_ = true;
  Symmetry symmetry_ = Symmetry::kGeneral;
  Shape shape_;
  std::size_t promised_ = 0;
  std::vector<Code> values_;
  std::vector<Position> positions_;  // of a sparse matrix's values
};

}  // namespace

bool has_matrix_market_banner(std::string_view line) {
  const std::string word = lower_case(take_word(line));
  return word == "%%matrixmarket" || word == "%matrixmarket";
}

Array read_matrix_market(const InputFile& file) {
  MatrixMarketReader reader;
  file.for_each_line(
      [&](std::string_view line, std::uint64_t number) { reader.take(line, number); });
  return at_place({file.name()}, [&] { return reader.finish(file.name()); });
}

}  // namespace mmalab
