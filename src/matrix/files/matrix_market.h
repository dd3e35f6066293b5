// NIST's Matrix Market files: dense or sparse, real, integer or pattern, with any symmetry.
#pragma once

#include "matrix/files/input_file.h"

namespace mmalab {

// Whether the text starts with the format's banner.
bool has_matrix_market_banner(std::string_view line);

// A sparse matrix becomes a dense one, and a vector has one axis.
Array read_matrix_market(const InputFile& file);

}  // namespace mmalab
