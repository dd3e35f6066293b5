// The capture files of Khattak and Mikaitis (MATLAB-tensor-core), as they publish them.
#pragma once

#include <filesystem>

#include "vectors/files/vector_source.h"

namespace mmalab {

// Whether the file is named d_<GPU>_fp32.txt or d_<GPU>_fp16.txt. Each such file is one set.
bool is_khattak_mikaitis_result(const std::filesystem::path& file);

// Reads the set of that d file, with the a, b and c files beside it.
std::unique_ptr<VectorSource> open_khattak_mikaitis(const std::filesystem::path& d_file);

}  // namespace mmalab
