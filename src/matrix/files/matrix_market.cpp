#include "matrix/files/matrix_market.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "matrix/files/text_number.h"
#include "support/float_environment.h"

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
  void take(std::string_view line) {
    line = trim_cell(line);
    if (!has_banner_ && has_matrix_market_banner(line)) return take_banner(words_of(line));
    if (line.empty() || line.starts_with('%') || line == "\x1a") return;
    if (!has_banner_) throw Error("expected the banner, %%MatrixMarket matrix ...");
    if (shape_.empty()) return take_sizes(with_column(words_of(line)));
    if (is_sparse_) return take_entry(with_column(words_of(line)));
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
    ArrayBuilder matrix(is_vector_ ? Shape{shape_[0]} : shape_, fp64_format());
    // Repeated entries add up in the file's order, as in SciPy.
    std::unordered_map<std::size_t, double> sums;
    bool has_repeats = false;
    const auto place = [&](std::size_t index, double value) {
      if (is_sparse_) {
        const auto [sum, is_new] = sums.try_emplace(index, value);
        if (!is_new) value = sum->second += value;
        has_repeats = has_repeats || !is_new;
      }
      matrix.set(index, std::bit_cast<Code>(value));
    };
    std::size_t next = 0;
    const auto place_next = [&](std::size_t row, std::size_t column) {
      const auto value = std::bit_cast<double>(values_[next++]);
      if (symmetry_ != Symmetry::kGeneral && row != column)
        place(column * shape_[1] + row, symmetry_ == Symmetry::kSkew ? -value : value);
      place(row * shape_[1] + column, value);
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
    if (has_repeats)
      array.notes.push_back(name + ": entries that are given more than once were added");
    return array;
  }

 private:
  struct Position {
    std::size_t row;
    std::size_t column;
  };

  void take_banner(std::vector<std::string_view> words) {
    is_vector_ = words.size() > 1 && lower_case(words[1]) == "vector";
    if (is_vector_ && words.size() == 4) words.emplace_back("general");
    if (words.size() != 5 || (!is_vector_ && lower_case(words[1]) != "matrix")) {
      throw Error(
          "the banner must read %%MatrixMarket matrix LAYOUT FIELD SYMMETRY, or have vector for "
          "matrix");
    }
    is_sparse_ = value_in(kIsSparse, words[2]);
    has_values_ = value_in(kHasValues, words[3]);
    symmetry_ = value_in(kSymmetries, words[4]);
    if (!has_values_ && !is_sparse_) throw Error("a pattern needs the coordinate layout");
    if (is_vector_ && symmetry_ != Symmetry::kGeneral) throw Error("a vector has no symmetry");
    has_banner_ = true;
  }

  // A vector is read as one column.
  std::vector<std::string_view> with_column(std::vector<std::string_view> words) const {
    if (is_vector_) words.insert(words.begin() + 1, "1");
    return words;
  }

  void take_sizes(const std::vector<std::string_view>& words) {
    if (words.size() != (is_sparse_ ? 3 : 2)) {
      throw Error("expected the sizes: ", is_vector_ ? "the length" : "rows, columns",
                  is_sparse_ ? " and entries" : "");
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

  void take_entry(const std::vector<std::string_view>& words) {
    if (words.size() != (has_values_ ? 3 : 2)) {
      throw Error("expected ", is_vector_ ? "an index" : "a row, a column",
                  has_values_ ? " and a value" : " and no value");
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
    positions_.push_back({row - 1, column - 1});
    values_.push_back(value);
  }

  void require_room() const {
    if (values_.size() == promised_) throw Error("more than the ", promised_, " entries promised");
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
  bool is_vector_ = false;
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
  const DefaultFloatEnvironment environment;
  MatrixMarketReader reader;
  file.for_each_line([&](std::string_view line, std::uint64_t) { reader.take(line); });
  return at_place({file.name()}, [&] { return reader.finish(file.name()); });
}

}  // namespace mmalab
