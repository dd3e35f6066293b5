#pragma once

#include <cstdint>
#include <vector>

#include "matrix/gemm/gemm.h"

namespace mmalab {

// A B exactly, row-major, on an integer unit with signed formats. No product's magnitude is above
// `largest_product`. K is cut into blocks whose sums cannot leave the accumulator's range, and
// these are added outside the unit. Throws Error if not even one product fits.
std::vector<std::int64_t> integer_product(const Unit& unit, const Matrix& a, const Matrix& b,
                                          std::uint64_t largest_product,
                                          const GemmOptions& options);

inline Code integer_code(std::int64_t value, const Format& format) {
  return low_bits(static_cast<Code>(value), format.integer_bits);
}

}  // namespace mmalab
