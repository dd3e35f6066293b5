// Matrix files of every kind. docs/matrices.md describes them.
#pragma once

#include "matrix/arrays/array.h"
#include "support/output_file.h"

namespace mmalab {

// Reads a file of any kind, telling it by its content. `-` is standard input, FILE:NAME is one
// array of many or the way to read a text, and [SLICE] may follow. Throws Error with the file and
// the cause.
Array read_matrix_file(const std::string& path);

// A file to be written, opened early so that a bad path costs no computation.
class MatrixOutput {
 public:
  // .csv and `-` are text, .safetensors is that, and any other name is .npy, unless it promises a
  // kind that is only read.
  explicit MatrixOutput(const std::string& path);

  // Throws Error if the file cannot hold an array of this shape.
  void require_fit(const Shape& shape) const;
  // Whether the file has a type for the format. Values of another must be widened first.
  bool holds(const Format& format) const;
  // `array` is in C order.
  void commit(const Array& array);

 private:
  bool is_text_;
  bool is_safetensors_;
  OutputFile file_;
};

}  // namespace mmalab
