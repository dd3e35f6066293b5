// The vector on one line of a file.
#pragma once

#include "vectors/files/vector_source.h"

namespace mmalab {

class FileRow {
 public:
  // `text` is FILE:LINE. Throws Error if no set reaches that line.
  explicit FileRow(const std::string& text);

  const Place& place() const { return place_; }
  const SetHeader& header() const { return header_; }
  // Throws Error if the line holds no vector.
  Row read(const RowFormats& formats) const;

 private:
  [[noreturn]] void fail() const;

  Place place_;
  SetHeader header_;
  int sets_ = 0;       // up to and with the line's own
  std::string fault_;  // of a bad header, which may be the line's own
};

}  // namespace mmalab
