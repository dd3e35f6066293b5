#include "cli/vectors/file_row.h"

#include <filesystem>

#include "vectors/files/vector_files.h"

namespace mmalab {

FileRow::FileRow(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  if (colon != std::string::npos) {
    place_ = {text.substr(0, colon), parse_unsigned(text.substr(colon + 1)).value_or(0)};
  }
  if (place_.line == 0 || place_.file.empty()) {
    throw Error(quoted_text(text),
                " is not FILE:LINE, such as h100.vec:12; a GPU goes after --arch");
  }
  // The file is read twice: the formats of a row are known only once its header has been found.
  std::error_code problem;
  if (!std::filesystem::is_regular_file(place_.file, problem)) {
    throw Error(place_.file, std::filesystem::exists(place_.file, problem) ? ": not a plain file"
                                                                           : ": no such file");
  }
  const auto source = open_vector_file(place_.file);
  for (auto next = source->next_set(); next && next->place.line < place_.line;
       next = source->next_set()) {
    header_ = *next;
    ++sets_;
  }
  if (sets_ == 0) fail();
}

Row FileRow::read(const RowFormats& formats) const {
  const auto source = open_vector_file(place_.file);
  for (int i = 0; i < sets_; ++i) source->next_set();
  Row row;
  while (row.line < place_.line && source->next_row(formats, row)) {
  }
  if (row.line != place_.line) fail();
  return row;
}

void FileRow::fail() const {
  throw Error(place_.text(), ": there is no vector on this line");
}

}  // namespace mmalab
