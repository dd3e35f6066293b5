#include "matrix/files/csv_file.h"

#include <algorithm>
#include <utility>

#include "matrix/files/matrix_market.h"
#include "matrix/files/text_number.h"
#include "model/blocks/value.h"

namespace mmalab {
namespace {

using Cells = std::vector<std::string_view>;

// In order of precedence, so that a comma between semicolons is a decimal comma. A space stands
// for any run of blanks.
constexpr std::string_view kSeparators = ";\t|, ";

bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, lower_case(text)) > 0;
}

// Such as #WERT!, #NV or ####: a spreadsheet's errors are translated, and are in capitals.
bool looks_like_error(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '#' && !parse_cell(cell.substr(1)) &&
         cell.find_first_of(" \tabcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
}

// What tools write in place of a value, and which must pass for neither a title nor a comment.
bool is_missing_value(std::string_view cell) {
  return is_among(cell, {"na", "n/a", "null", "none", "true", "false", "#n/a", "#num!", "#div/0!",
                         "#value!", "#ref!", "#name?"}) ||
         (looks_like_error(cell) && (cell.ends_with('!') || cell.ends_with('?')));
}

// Text that nobody meant as a number.
bool is_word(std::string_view cell) {
  return !cell.empty() && cell.find_first_of("0123456789+-.,([") != 0 && !is_missing_value(cell) &&
         !cell.starts_with("\u2212") && !parse_cell(cell);
}

bool is_number(std::string_view cell) {
  return parse_cell(cell).has_value();
}

// Without their quotes, and without the empty cells at the end.
Cells split_cells(std::string_view line, char separator) {
  Cells cells;
  bool in_quotes = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      if (line[i] == '"') in_quotes = !in_quotes;
      if (in_quotes || (line[i] != separator && (separator != ' ' || line[i] != '\t'))) continue;
    }
    std::string_view cell = trim_cell(line.substr(start, i - start));
    start = i + 1;
    if (separator == ' ' && cell.empty()) continue;
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trim_cell(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::size_t leading_empty_cells(const Cells& cells) {
  return std::ranges::find_if(cells, [](auto cell) { return !cell.empty(); }) - cells.begin();
}

// The separator with which the line is numbers, after a word if `labelled`.
std::optional<char> separator_of_numbers(std::string_view line, bool labelled) {
  for (const char separator : kSeparators) {
    if (trim(line).find(separator) == std::string_view::npos) continue;
    const Cells cells = split_cells(line, separator);
    std::size_t first = leading_empty_cells(cells);
    if (labelled && (first == cells.size() || !is_word(cells[first++]))) continue;
    if (first < cells.size() && std::all_of(cells.begin() + first, cells.end(), is_number)) {
      return separator;
    }
  }
  const Cells alone = split_cells(line, ',');
  if (!labelled && alone.size() == 1 && is_number(alone[0])) return ',';
  return std::nullopt;
}

// The separator of a line that is not all numbers.
char likely_separator(std::string_view line) {
  return *std::find_if(kSeparators.begin(), kSeparators.end() - 1, [&](char separator) {
    return trim(line).find(separator) != std::string_view::npos;
  });
}

// Whether the cells from `first` on are 0, 1, 2, ..., as pandas heads its columns.
bool counts_from_zero(const Cells& cells, std::size_t first) {
  for (std::size_t i = first; i < cells.size(); ++i) {
    if (cells[i] != concat(i - first)) return false;
  }
  return first < cells.size();
}

bool is_blank_or_comment(std::string_view line) {
  line = trim_cell(line);
  if (line.starts_with('#')) return !is_missing_value(split_cells(line, likely_separator(line))[0]);
  return line.find_first_not_of(",;|\t \"\x1a") == std::string_view::npos ||
         line.starts_with('%') || line.starts_with("//");
}

class CsvReader {
 public:
  CsvReader(std::string name, const TextReading& reading)
      : name_(std::move(name)), reading_(reading) {}

  void take(std::string_view line, std::uint64_t number) {
    if (is_blank_or_comment(line)) {
      if (has_matrix_market_banner(line))
        throw Error("a Matrix Market banner must come first, or after comments that start with %");
      left_out_.push_back({std::string(line), number, rows_});
      return;
    }
    if (separator_ != 0) return take_row(line);
    // The first row may turn out to be a header, which only the line after it shows.
    if (const auto separator = separator_of_numbers(line, false)) {
      const Cells cells = split_cells(line, *separator);
      const bool numbers_columns = leading_empty_cells(cells) == 1 && counts_from_zero(cells, 1);
      if (reading_.has_header ? awaits_header(line, *separator)
                              : numbers_columns && !heading_.may_be_row) {
        heading_ = {std::string(line), number};
        return;
      }
      start_rows(line, *separator);
    } else if (const auto labelled = separator_of_numbers(line, true)) {
      if (heading_.may_be_row && has_width_of_heading(line, *labelled)) {
        start_with_heading_as_row();
        return take_row(line);
      }
      take_heading(line, number, !awaits_header(line, *labelled));
    } else if (awaits_header(line, likely_separator(line))) {
      take_heading(line, number, false);
    } else if (reading_.has_index == true && ends_in_number(line)) {
      start_rows(line, likely_separator(line));
    } else {
      require_title(line);
      take_heading(line, number, false);
    }
  }

  Array finish() {
    if (separator_ == 0 && heading_.may_be_row) start_with_heading_as_row();
    if (rows_ == 0) throw Error("there are no numbers in it");
    require_one_reading();
    std::vector<std::string> notes = notes_on_reading();
    ArrayBuilder builder({rows_, width_}, has_raw_codes_ ? std::nullopt : find_format("fp64"), 8);
    builder.write(0, codes_);
    Array array = std::move(builder).finish(name_);
    array.from_text = true;
    if (!has_raw_codes_) array.printing = printing_;
    for (const std::string& note : notes) array.notes.push_back(concat(name_, ": ", note));
    return array;
  }

 private:
  struct Heading {
    std::string line;
    std::uint64_t number = 0;
    bool may_be_row = false;  // a word and then numbers
    std::uint64_t previous_number = 0;
  };

  // A comment, or a row of empty cells.
  struct LeftOut {
    std::string line;
    std::uint64_t number;
    std::size_t rows_before;
  };

  // Whether the user says that there is a header, and no line above this one is wide enough for it.
  bool awaits_header(std::string_view line, char separator) const {
    if (reading_.has_header != true) return false;
    const std::size_t heads = split_cells(heading_.line, separator).size();
    const std::size_t cells = split_cells(line, separator).size();
    // R has no head for the row numbers.
    return heads != cells && (heads + 1 != cells || heads == 0 || (heads == 1 && separator != ' '));
  }

  static bool ends_in_number(std::string_view line) {
    const Cells cells = split_cells(line, likely_separator(line));
    return cells.size() > 1 && is_number(cells.back());
  }

  void take_heading(std::string_view line, std::uint64_t number, bool may_be_row) {
    heading_ = {std::string(line), number, may_be_row, heading_.number};
  }

  // A damaged first row must not be skipped as a title.
  static void require_title(std::string_view line) {
    const Cells cells = split_cells(line, likely_separator(line));
    const std::size_t first = leading_empty_cells(cells);
    if (first == cells.size() || is_word(cells[first])) return;
    for (std::size_t i = first; i < cells.size(); ++i) number_in(cells, i);
  }

  static TextNumber number_in(const Cells& cells, std::size_t column) {
    if (const auto cell = parse_cell(cells[column])) return *cell;
    if (cells[column].empty()) throw Error("cell ", column + 1, " is empty; write 0 or nan");
    throw Error("cell ", column + 1, ", ", quoted_text(cells[column]), ", is not a number");
  }

  bool has_width_of_heading(std::string_view line, char separator) const {
    return split_cells(line, separator).size() == split_cells(heading_.line, separator).size();
  }

  void start_with_heading_as_row() {
    const Heading row = std::exchange(heading_, {.number = heading_.previous_number});
    separator_ = separator_of_numbers(row.line, true).value_or(',');
    has_labels_ = has_word_labels_ = reading_.has_index != false;
    skipped_ = leading_empty_cells(split_cells(row.line, separator_)) + (has_labels_ ? 1 : 0);
    take_row(row.line);
  }

  void start_rows(std::string_view line, char separator) {
    separator_ = separator;
    const Cells cells = split_cells(line, separator);
    const Cells heads = split_cells(heading_.line, separator);
    skipped_ = leading_empty_cells(cells);
    const bool heads_every_column = heads.size() == cells.size() && cells.size() > skipped_ + 1;
    // pandas and R number the rows, under an empty or a missing head.
    has_labels_ =
        heads_every_column
            ? is_among(heads[skipped_], {"", "index", "id", "row", "unnamed: 0"})
            : heads.size() + 1 == cells.size() && line.starts_with("\"1\"") && !line.ends_with('"');
    const bool is_indexed = has_labels_;
    has_labels_ = reading_.has_index.value_or(has_labels_);
    if (heads_every_column && !is_indexed && reading_.has_header != true &&
        separator_of_numbers(heading_.line, false)) {
      if (has_labels_) ++skipped_;
      heading_.number = 0;  // 0, 1, 2 after an empty column was a row after all
      take_row(heading_.line);
      return take_row(line);
    }
    if (heads_every_column && !is_indexed && heading_.may_be_row) {
      throw Error("line ", heading_.number, " starts with ", quoted_text(heads[skipped_]),
                  ", which is not a number; mend that line, or remove it if it is a header");
    }
    if (has_labels_) ++skipped_;
    starts_with_count_ = !has_labels_ && !reading_.has_header && counts_from_zero(cells, skipped_);
    lacks_a_head_ = heading_.number != 0 && heads.size() + 1 == cells.size();
    take_row(line);
  }

  void take_row(std::string_view line) {
    const Cells cells = split_cells(line, separator_);
    const std::size_t width = cells.size() - std::min(skipped_, cells.size());
    const std::size_t empty_columns = skipped_ - (has_labels_ ? 1 : 0);
    for (std::size_t i = skipped_; i < cells.size(); ++i) {
      take_number(number_in(cells, i), cells[i]);
    }
    if (rows_ == 0) width_ = width;
    if (const std::size_t empty = leading_empty_cells(cells); empty < empty_columns) {
      throw Error("cell ", empty + 1, " is empty in the rows above this one; write 0 or nan there");
    }
    if (width < width_ && has_separators_for(line, skipped_ + width_))
      throw Error("cell ", cells.size() + 1, " is empty; write 0 or nan");
    if (width != width_) {
      throw Error("this row has ", cells.size(), " cells where the first has ", skipped_ + width_,
                  separator_ == ',' ? "; decimal commas need semicolons between the cells" : "");
    }
    if (has_word_labels_ && !is_word(cells[empty_columns])) {
      throw Error("the rows before this one start with a label, and it does not");
    }
    if (width == 0) throw Error("this row has a label and no number");
    if (rows_ == 0 && cells[skipped_] == "1") first_row_number_ = 1;
    counts_rows_ = counts_rows_ && cells[skipped_] == concat(first_row_number_ + rows_);
    checked_size({++rows_, width_});
  }

  bool has_separators_for(std::string_view line, std::size_t cells) const {
    return separator_ != ' ' &&
           static_cast<std::size_t>(std::ranges::count(line, separator_)) + 1 >= cells;
  }

  void take_number(const TextNumber& cell, std::string_view text) {
    if (codes_.empty()) has_raw_codes_ = cell.is_raw_code;
    if (cell.is_raw_code != has_raw_codes_) {
      throw Error(quoted_text(text), ": a file holds either values or 0x codes, not both");
    }
    if (cell.decimal_mark != 0) {
      if (mark_ == 0) first_marked_ = text;
      if (mark_ != 0 && mark_ != cell.decimal_mark) {
        throw Error(quoted_text(first_marked_), " and ", quoted_text(text),
                    " have different decimal marks; use one, and no thousands separators");
      }
      mark_ = cell.decimal_mark;
      all_look_grouped_ = all_look_grouped_ && cell.looks_grouped;
    } else if (!cell.is_raw_code && text.find_first_not_of("+-0123456789") == std::string::npos) {
      if (rows_ > 0) has_later_integers_ = true;
      if (separator_ == ',' && text.size() > 1 && text[0] == '0') padded_ = text;
    }
    codes_.push_back(cell.code);
    printing_.see(text);
  }

  void require_one_reading() const {
    if (all_look_grouped_ && mark_ == (separator_ == ';' ? '.' : ',')) {
      throw Error("the '", mark_, "' in ", quoted_text(first_marked_),
                  " may be a decimal mark or separate thousands; save with commas between the "
                  "cells, decimal points and no thousands separators");
    }
    if (mark_ == 0 && !padded_.empty()) {
      throw Error(quoted_text(padded_),
                  " may be a number, or the digits after a decimal comma; "
                  "save with decimal points and without leading zeros");
    }
    if (starts_with_count_ && width_ > 1 && mark_ != 0 && !has_later_integers_) {
      throw Error("the first row, 0, 1, ..., may be column numbers; write ", name_,
                  ":header if so, and ", name_, ":no-header if it is data");
    }
  }

  // Whether a line that was left out has the form of a row. Throws Error if a spreadsheet's error
  // made it look like a comment.
  bool could_be_row(const LeftOut& left_out) const {
    const Cells cells = split_cells(left_out.line, separator_);
    const std::size_t width = skipped_ + width_;
    const bool is_among_rows = left_out.rows_before > 0 && left_out.rows_before < rows_;
    // A spreadsheet writes the empty cell of a lone column as a blank line.
    if (left_out.line.find_first_not_of(' ') == std::string::npos)
      return width == 1 && is_among_rows;
    if (cells.empty()) return width == 1 || has_separators_for(left_out.line, width);
    const auto is_cell = [](auto cell) { return is_number(cell) || looks_like_error(cell); };
    if (cells.size() != width || cells[0].find_first_of(" \t") != std::string_view::npos ||
        !std::all_of(cells.begin() + 1, cells.end(), is_cell)) {
      return false;
    }
    if (looks_like_error(cells[0]) && !has_labels_ &&
        (is_among_rows || (separator_ != ' ' && std::ranges::any_of(cells, is_number)))) {
      throw Error("line ", left_out.number, " starts with ", quoted_text(cells[0]),
                  ", which is not a number; mend that cell, or start a comment with '# '");
    }
    return cells[0].size() > 1;
  }

  std::vector<std::string> notes_on_reading() const {
    constexpr std::size_t kMostLinesNamed = 5;
    std::vector<std::string> notes;
    if (heading_.number != 0)
      notes.push_back(concat("skipped the heading up to line ", heading_.number));
    if (has_labels_ && !reading_.has_index) {
      notes.push_back(
          concat("skipped a column of row labels",
                 has_word_labels_ ? "" : concat("; if it is data, write ", name_, ":no-index")));
    }
    if (starts_with_count_ && rows_ > 1) {
      notes.push_back(concat("the first row, 0", width_ > 1 ? ", 1, ..." : "",
                             ", is read as data; if it is column numbers, write ", name_,
                             ":header"));
    }
    const std::size_t telling_rows = lacks_a_head_ ? 1 : heading_.number != 0 ? 2 : 3;
    if (counts_rows_ && rows_ >= telling_rows && width_ > 1 && !has_labels_ &&
        !reading_.has_index) {
      notes.push_back(concat("the first column, ", first_row_number_, ", ", first_row_number_ + 1,
                             ", ..., is read as data; if it is row numbers, write ", name_,
                             reading_.has_header == true ? ":header,index" : ":index"));
    }
    std::vector<std::string> lines;
    for (const LeftOut& left_out : left_out_) {
      if (could_be_row(left_out)) lines.push_back(concat("line ", left_out.number));
    }
    if (const std::size_t count = lines.size()) {
      lines.resize(std::min(count, kMostLinesNamed));
      notes.push_back(
          concat("skipped ", join(lines),
                 count > lines.size() ? concat(" and ", count - lines.size(), " more") : "",
                 ", as empty or a comment; for a row of NaNs, write nan in each cell"));
    }
    return notes;
  }

  std::string name_;
  TextReading reading_;
  Heading heading_;  // the last line before the rows
  char separator_ = 0;
  std::size_t skipped_ = 0;  // empty columns and labels
  bool has_labels_ = false;
  bool has_word_labels_ = false;

  std::size_t rows_ = 0;
  std::size_t width_ = 0;
  std::vector<Code> codes_;
  bool has_raw_codes_ = false;
  Printing printing_;

  // The signs of a second reading.
  char mark_ = 0;
  std::string first_marked_;
  bool all_look_grouped_ = true;
  std::string padded_;
  bool starts_with_count_ = false;
  bool has_later_integers_ = false;
  bool counts_rows_ = true;  // the first column does, from first_row_number_
  std::size_t first_row_number_ = 0;
  bool lacks_a_head_ = false;
  std::vector<LeftOut> left_out_;
};

}  // namespace

Array read_csv(const InputFile& file, const TextReading& reading) {
  CsvReader reader(file.name(), reading);
  file.for_each_line(
      [&](std::string_view line, std::uint64_t number) { reader.take(line, number); });
  return at_place({file.name()}, [&] { return reader.finish(); });
}

void write_csv(const Array& array, OutputFile& output) {
  std::vector<Code> codes(array.columns());
  for (std::size_t row = 0; row < array.rows(); ++row) {
    array.read(row, 0, codes);
    std::string line;
    for (const Code code : codes) {
      if (!line.empty()) line += ',';
      line += array.format ? decimal_text(*array.format, code)
                           : "0x" + to_hex(code, 8 * array.item_bytes);
    }
    output.write(line + '\n');
  }
}

}  // namespace mmalab
