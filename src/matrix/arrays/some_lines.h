// Some rows of every matrix of an array, taken out to be worked on alone, and put back.
#pragma once

#include "matrix/arrays/array.h"

namespace mmalab {

// A copy with only those rows of each matrix. The array has at least two axes.
Array picked_lines(const Array& array, std::span<const std::size_t> lines);

// The reverse, into matrices of `total` rows. The other rows are zero codes, whose pages cost
// nothing while they are not read.
Array spread_lines(const Array& part, std::span<const std::size_t> lines, std::size_t total);

}  // namespace mmalab
