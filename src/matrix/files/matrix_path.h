// A path that reaches into a file, by a name and a slice.
#pragma once

#include "matrix/arrays/array.h"

namespace mmalab {

// FILE[:NAME][[SLICE]]. For a text file, NAME is a TextReading.
struct MatrixPath {
  std::string file;
  std::optional<std::string> name;
  std::string slice;  // with its brackets, or empty
};

// A file that exists is taken whole, whatever its name has in it. A folder with a NAME stands for
// the checkpoint in it.
MatrixPath split_matrix_path(const std::string& path);

// A copy of what NumPy's a[SLICE] shows. Throws Error for an index outside the array.
Array sliced(const Array& array, std::string_view slice);

}  // namespace mmalab
