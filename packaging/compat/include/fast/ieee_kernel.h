// 0.1.0 chose the kernel by the unit alone.
#pragma once

#include_next "fast/ieee_kernel.h"

namespace mmalab {

inline std::optional<IeeeKernel> ieee_kernel_for(const Unit& unit) {
  return ieee_kernel_for(unit, expand(unit));
}

}  // namespace mmalab
