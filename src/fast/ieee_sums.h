// Netlists that add exact products two terms at a time in fp32, as processors' instructions do.
#pragma once

#include "fast/float_kernel.h"

namespace mmalab {

// Nothing unless the netlist is one tree of such sums, all to nearest even or all to odd.
std::optional<FloatKernel> ieee_sums_kernel_for(const Unit& unit, const Netlist& netlist);

}  // namespace mmalab
