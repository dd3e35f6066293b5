// From a graph to its netlist, and from any unit to a graph.
#pragma once

#include "model/netlist/netlist.h"

namespace mmalab {

// What expand() does for the graph wiring. An Error names the block at fault and its line.
Netlist expand_graph(const Unit& unit);

// A unit of the graph wiring that expands to the same netlist.
Unit as_graph(const Unit& unit);

}  // namespace mmalab
