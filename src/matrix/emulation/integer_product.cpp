#include "matrix/emulation/integer_product.h"

#include <algorithm>
#include <limits>

#include "matrix/emulation/double_lines.h"
#include "support/counts.h"

namespace mmalab {

std::vector<std::int64_t> integer_product(const Unit& unit, const Matrix& a, const Matrix& b,
                                          std::uint64_t largest_product,
                                          const GemmOptions& options) {
  const std::size_t depth = a.cols();
  const std::size_t block = unit.acc.is_signed ? (unit.acc.sign_mask() - 1) / largest_product : 0;
  if (block == 0) {
    throw Error("the accumulator's ", unit.acc.name, " cannot hold a product of +-",
                largest_product);
  }
  if (depth > std::numeric_limits<std::int64_t>::max() / largest_product) {
    throw Error("a sum of ", depth, " products of ", unit.a.name, " may not fit 64 bits");
  }
  std::vector<std::int64_t> sums(a.rows() * b.cols());
  const std::size_t blocks = parts_in(depth, block);
  for (std::size_t index = 0; index < blocks; ++index) {
    const std::size_t first = index * block;
    const std::size_t count = std::min(block, depth - first);
    const Matrix d = gemm({.unit = unit,
                           .a = a.part(0, first, a.rows(), count),
                           .b = b.part(first, 0, count, b.cols())},
                          options_for_step(options, index, blocks));
    const Code sign = unit.acc.sign_mask();
    for (std::size_t row = 0; row < d.rows(); ++row) {
      for (std::size_t col = 0; col < d.cols(); ++col) {
        sums[row * d.cols() + col] += static_cast<std::int64_t>((d.at(row, col) ^ sign) - sign);
      }
    }
  }
  return sums;
}

}  // namespace mmalab
