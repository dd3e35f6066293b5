// An exact sum that is then rounded needs no window over the whole range of its terms. Its products
// are added in fixed point, a scale that they share is applied to their sum, and c joins that with
// a sticky bit.
#pragma once

#include "rtl/emit/layout.h"

namespace mmalab::rtl {

// Regroups each such sum that gets narrower by it. No node is in two's complement yet.
Layout with_regrouped_sums(const Netlist& netlist);

// The nodes that read this one, once for each lane read; -1 for the encoder and the running sum.
std::vector<int> readers_of(const Netlist& netlist, int node);

}  // namespace mmalab::rtl
