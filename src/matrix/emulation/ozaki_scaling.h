// The powers of two that turn the operands of Ozaki Scheme II into integers.
#pragma once

#include "matrix/emulation/double_lines.h"
#include "matrix/emulation/ozaki.h"

namespace mmalab {

struct OzakiShifts {
  std::vector<int> rows;  // of A
  std::vector<int> cols;  // of B
};

// Of A and of B's transpose, in fp64. `operand_bits` is ResidueSystem's. Scaled values stay below
// 2^(operand_bits + 6). Only the accurate scaling uses the unit, for one product.
OzakiShifts ozaki_shifts(const Matrix& rows, const Matrix& cols, OzakiScaling scaling,
                         double operand_bits, const Unit& unit, const GemmOptions& options);

}  // namespace mmalab
