// Hugging Face's safetensors files. Only the tensor asked for is read.
#pragma once

#include "matrix/files/input_file.h"

namespace mmalab {

// Without a name, the file must hold one tensor.
Array read_safetensors(const InputFile& file, const std::optional<std::string>& tensor);

}  // namespace mmalab
