// 0.1.0 chose the kernel by the unit alone.
#pragma once

#include_next "fast/float_kernel.h"

namespace mmalab {

inline std::optional<FloatKernel> float_kernel_for(const Unit& unit) {
  return float_kernel_for(unit, expand(unit));
}

}  // namespace mmalab
