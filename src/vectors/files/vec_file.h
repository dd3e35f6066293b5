// The .vec format. docs/vectors.md describes it.
#pragma once

#include "support/line_reader.h"
#include "vectors/files/vector_source.h"

namespace mmalab {

// The reader can go on to the next set after this one.
class BadHeader : public Error {
 public:
  using Error::Error;
};

// Throws Error with the file and the line for anything that it cannot read.
class VecReader : public VectorSource {
 public:
  // `-` is standard input.
  explicit VecReader(const std::string& path) : lines_(path) {}

  std::optional<SetHeader> next_set() override;
  bool next_row(const RowFormats& formats, Row& row) override;
  bool skip_row() override { return next_row_text().has_value(); }

 private:
  std::optional<std::string_view> next_row_text();

  LineReader lines_;
  std::optional<std::string> waiting_header_;
  bool in_set_ = false;
  bool allows_intervals_ = false;
  std::uint64_t rows_in_set_ = 0;
};

// Adds a row's line to `text`; without `d` it is a stimulus.
void append_row(std::string& text, const RowFormats& formats, const Dot& dot,
                std::optional<Code> d = std::nullopt);
// The same line, without its end.
std::string row_line(const RowFormats& formats, const Dot& dot, std::optional<Code> d = {});
// The same for a d of any kind.
std::string row_text(const RowFormats& formats, const Row& row);

}  // namespace mmalab
