#include "cli/vectors/file_row.h"

#include <filesystem>

#include "vectors/files/vec_file.h"
#include "vectors/files/vector_files.h"

namespace mmalab {
namespace {

// `replay` goes on past a bad header, and the commands that it prints must too.
std::optional<SetHeader> next_readable_set(VectorSource& source, std::string& fault) {
  for (;;) {
    try {
      return source.next_set();
    } catch (const BadHeader& error) {
      fault = error.what();
    }
  }
}

}  // namespace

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
  while (const auto next = next_readable_set(*source, fault_)) {
    if (next->place.line >= place_.line) break;
    header_ = *next;
    ++sets_;
  }
  if (sets_ == 0) fail();
}

Row FileRow::read(const RowFormats& formats) const {
  const auto source = open_vector_file(place_.file);
  std::string ignored;
  for (int i = 0; i < sets_; ++i) next_readable_set(*source, ignored);
  Row row;
  while (row.line < place_.line && source->next_row(formats, row)) {
  }
  if (row.line != place_.line) fail();
  return row;
}

void FileRow::fail() const {
  throw Error(place_.text(), ": there is no vector on this line",
              fault_.empty() ? "" : " that can be read; ", fault_);
}

}  // namespace mmalab
