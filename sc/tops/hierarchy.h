#pragma once

#include <string>

#include "model/netlist/netlist.h"

namespace mmalab::sc {

// The netlist's MmaUnit, a module to a line: its name, indented by depth; its type; and the widths
// of its inputs and outputs.
std::string hierarchy_text(const Netlist& netlist);

}  // namespace mmalab::sc
