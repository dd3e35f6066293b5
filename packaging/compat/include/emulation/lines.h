// 0.1.0's names for DoubleLines and nearest_code(). As then, it cannot be used beside fast/lines.h.
#pragma once

#include "blocks/convert.h"
#include "gemm/gemm.h"
#include "matrix/conversion.h"
#include "matrix/emulation/double_lines.h"

namespace mmalab {

using Lines = DoubleLines;

inline Code scaled_code(double value, int shift, const Format& out) {
  return nearest_code(value, shift, out);
}

}  // namespace mmalab
