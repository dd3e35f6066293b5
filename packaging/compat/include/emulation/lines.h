// 0.1.0's name for DoubleLines. As then, it cannot be used beside fast/lines.h.
#pragma once

#include "blocks/convert.h"
#include "gemm/gemm.h"
#include "matrix/conversion.h"
#include "matrix/emulation/double_lines.h"

namespace mmalab {

using Lines = DoubleLines;

}  // namespace mmalab
