#include "vectors/files/vec_file.h"

#include "model/blocks/value.h"

namespace mmalab {
namespace {

Code parse_code(std::string_view word, const Format& format, const char* field) {
  return at_place({field}, [&] { return read_bit_pattern(word, format); });
}

void parse_codes(std::string_view text, const Format& format, const char* field,
                 std::vector<Code>& codes) {
  codes.clear();
  at_place({field}, [&] {
    for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
      codes.push_back(read_bit_pattern(word, format));
    }
  });
}

std::string_view only_word(std::string_view text, const char* field) {
  const std::string_view word = take_word(text);
  if (!trim(text).empty()) throw Error(field, " must be one value, and the row has more");
  return word;
}

Expected parse_interval(std::string_view low, std::string_view high, const Format& format) {
  const Expected d{Expected::Match::kInterval, parse_code(low, format, "d's low end"),
                   parse_code(high, format, "d's high end")};
  if (!ulp_distance(format, d.code, d.high)) throw Error("d: an interval's ends must be finite");
  if (to_double(format, d.code) > to_double(format, d.high)) {
    throw Error("d: the interval runs from ", decimal_text(format, d.code), " down to ",
                decimal_text(format, d.high), "; the lower value goes first");
  }
  return d;
}

Expected parse_expected(std::string_view word, const Format& format) {
  if (word.empty()) return {};
  if (const std::size_t dots = word.find(".."); dots != std::string_view::npos)
    return parse_interval(word.substr(0, dots), word.substr(dots + 2), format);
  if (word.size() <= 4 && lower_case(word) == "nan") return {Expected::Match::kAnyNan};
  if (word.size() <= 4 && lower_case(word) == "zero") return {Expected::Match::kAnyZero};
  return {Expected::Match::kCode, parse_code(word, format, "d")};
}

void parse_row(std::string_view text, const RowFormats& formats, Row& row) {
  const auto fields = split(text, '|');
  const std::size_t whole = formats.scale ? 6 : 4;
  if (fields.size() != whole && fields.size() != whole - 1) {
    throw Error("the row has ", fields.size(), fields.size() == 1 ? " field" : " fields",
                "; it must be a | b | c | d", formats.scale ? " | scales of a | scales of b" : "");
  }
  Dot& dot = row.dot;
  parse_codes(fields[0], formats.a, "a", dot.a);
  parse_codes(fields[1], formats.b, "b", dot.b);
  const std::string_view c = only_word(fields[2], "c");
  if (c.empty()) throw Error("c has no value");
  dot.c = parse_code(c, formats.c, "c");
  row.d = parse_expected(fields.size() == whole ? only_word(fields[3], "d") : "", formats.d);
  dot.scale_a.clear();
  dot.scale_b.clear();
  if (formats.scale) {
    parse_codes(fields[fields.size() - 2], formats.scale->format, "scales of a", dot.scale_a);
    parse_codes(fields.back(), formats.scale->format, "scales of b", dot.scale_b);
  }
  require_shape(dot, formats.scale);
}

void append_codes(std::string& text, const Format& format, const std::vector<Code>& codes) {
  for (const Code code : codes) {
    append_hex(text, code, format.bits());
    text += ' ';
  }
  text += "| ";
}

void append_operands(std::string& text, const RowFormats& formats, const Dot& dot) {
  append_codes(text, formats.a, dot.a);
  append_codes(text, formats.b, dot.b);
  append_hex(text, dot.c, formats.c.bits());
  text += " | ";
}

// `text` ends in a blank.
void end_row(std::string& text, const RowFormats& formats, const Dot& dot) {
  if (formats.scale) {
    text += "| ";
    append_codes(text, formats.scale->format, dot.scale_a);
    append_codes(text, formats.scale->format, dot.scale_b);
    text.resize(text.size() - 2);
  }
  text.back() = '\n';
}

}  // namespace

std::optional<std::string_view> VecReader::next_row_text() {
  while (!waiting_header_) {
    const auto line = lines_.next();
    if (!line) break;
    const std::string_view text = trim(*line);
    if (text.empty() || text.front() == '#') continue;
    if (text.front() == '@') {
      waiting_header_ = text.substr(1);
    } else if (in_set_) {
      ++rows_in_set_;
      return text.substr(0, text.find('#'));
    } else {
      throw Error(lines_.place().text(), ": ", quoted_text(text), " comes before any header; ",
                  "start with a line such as `@ arch=h100 a=fp16 b=fp16 acc=fp32`, and begin ",
                  "comments with #. Of Khattak and Mikaitis's files, give the folder or a d file");
    }
  }
  return std::nullopt;
}

std::optional<SetHeader> VecReader::next_set() {
  while (skip_row()) {
  }
  if (!waiting_header_) return std::nullopt;
  const std::string text = std::move(*waiting_header_);
  waiting_header_.reset();
  in_set_ = true;
  rows_in_set_ = 0;
  try {
    SetHeader header = parse_header(text, lines_.place());
    allows_intervals_ = header.version >= 2;
    return header;
  } catch (const Error& error) {
    throw BadHeader(error.what());
  }
}

bool VecReader::next_row(const RowFormats& formats, Row& row) {
  const auto text = next_row_text();
  if (!text) return false;
  row.line = lines_.place().line;
  row.dot.position = rows_in_set_ - 1;
  at_place(lines_.place(), [&] {
    parse_row(*text, formats, row);
    if (row.d.match == Expected::Match::kInterval && !allows_intervals_)
      throw Error("d is an interval, which needs version=2 in the header");
  });
  return true;
}

void append_row(std::string& text, const RowFormats& formats, const Dot& dot,
                std::optional<Code> d) {
  append_operands(text, formats, dot);
  if (d) {
    append_hex(text, *d, formats.d.bits());
    text += ' ';
  }
  end_row(text, formats, dot);
}

std::string row_line(const RowFormats& formats, const Dot& dot, std::optional<Code> d) {
  std::string text;
  append_row(text, formats, dot, d);
  text.pop_back();
  return text;
}

std::string row_text(const RowFormats& formats, const Row& row) {
  std::string text;
  append_operands(text, formats, row.dot);
  text += row.d.text(formats.d) + " ";
  end_row(text, formats, row.dot);
  text.pop_back();
  return text;
}

}  // namespace mmalab
