#pragma once

#include "emulation/lines.h"
#include "emulation/ozaki.h"
#include "matrix/emulation/ozaki_scaling.h"

namespace mmalab {

inline OzakiShifts ozaki_shifts(const DoubleLines& rows, const DoubleLines& cols,
                                OzakiScaling scaling, double operand_bits, const Unit& unit,
                                const GemmOptions& options) {
  const auto matrix_of = [](const DoubleLines& lines) {
    return Matrix::view(lines[0].data(), sizeof(double), lines.count(), lines.depth(),
                        static_cast<std::ptrdiff_t>(lines.depth() * sizeof(double)),
                        sizeof(double));
  };
  return ozaki_shifts(matrix_of(rows), matrix_of(cols), scaling, operand_bits, unit, options);
}

}  // namespace mmalab
