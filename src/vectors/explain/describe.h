// Units and blocks in words.
#pragma once

#include <string>

#include "model/netlist/netlist.h"

namespace mmalab {

// Such as "toward zero".
std::string rounding_words(Rounding mode);

// Such as "fused, N = 16, F = 25".
std::string datapath_summary(const Unit& unit);

// What the block does, from its parameters alone.
std::string block_summary(const Node& node);

// Such as "multiply[3]"; a node of one lane has no index.
std::string tap_name(const Netlist& netlist, Tap tap);

}  // namespace mmalab
