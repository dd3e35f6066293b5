// 0.1.0's name for a list of taps.
#pragma once

#include "model/netlist/builder.h"
#include "netlist/netlist.h"

namespace mmalab {

using Bus = Taps;

}  // namespace mmalab
