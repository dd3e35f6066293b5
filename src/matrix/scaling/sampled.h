// Quantisation of only the rows that a sample of D needs.
#pragma once

#include "matrix/scaling/quantiser.h"

namespace mmalab {

// As quantise(), but only those ascending rows of each matrix come out right, and there is no
// divisor. No `lines` means all. A stochastic rounding needs all, since it draws by each place.
Quantised quantise_lines(const Array& source, std::vector<std::size_t> lines,
                         QuantiseRequest request, const Heartbeat& heartbeat);

}  // namespace mmalab
