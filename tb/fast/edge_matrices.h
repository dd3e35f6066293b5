// Matrices at the limits of what the fp32 kernels accept, on either side of them.
#pragma once

#include "tb/common/hard_matrices.h"

namespace mmalab {

// The seed picks the spans of the exponents, where they lie, the signs and the size of C.
GemmProblem edge_problem(const Unit& unit, Shape shape, std::uint64_t seed);

}  // namespace mmalab
