// NumPy's .npy files, versions 1 to 3.
#pragma once

#include "matrix/files/input_file.h"
#include "support/output_file.h"

namespace mmalab {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

Array read_npy(const InputFile& file);

// NumPy's letter for a format that it has: 'f' or 'i'.
std::optional<char> numpy_kind(const Format& format);

// `array` is in C order. A format that NumPy lacks is written as unsigned codes.
void write_npy(const Array& array, OutputFile& output);

}  // namespace mmalab
