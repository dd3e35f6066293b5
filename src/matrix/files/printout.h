// Arrays as NumPy, PyTorch and JAX print them, with brackets, a dtype and "...".
#pragma once

#include "matrix/files/input_file.h"

namespace mmalab {

// The array holds the numbers that are shown, and its `printing` says where others are left out.
Array parse_printout(std::string_view text, const std::string& name);

// Nothing if the file is some other text, such as a table with brackets in its titles.
std::optional<Array> read_printout(const InputFile& file);

// Throws Error for a printout that leaves elements out.
void require_whole(const Array& array);

}  // namespace mmalab
