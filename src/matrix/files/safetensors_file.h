// Hugging Face's safetensors files. Only the tensor asked for is read.
#pragma once

#include "matrix/files/input_file.h"
#include "support/output_file.h"

namespace mmalab {

// Without a name, the file must hold one tensor.
Array read_safetensors(const InputFile& file, const std::optional<std::string>& tensor);
std::vector<std::string> safetensors_names(const InputFile& file);

// Whether a tensor can be written in the format.
bool safetensors_holds(const Format& format);
// As the one tensor, D. `array` is in C order, and is raw codes or in a format that the file holds.
void write_safetensors(const Array& array, OutputFile& output);

}  // namespace mmalab
