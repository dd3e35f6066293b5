// How the RTL builds a netlist. It gives the same d, but an exact sum is regrouped, and fixed point
// stays in two's complement from block to block.
#pragma once

#include "model/netlist/netlist.h"

namespace mmalab::rtl {

struct NodeForm {
  std::optional<int> original;  // the node of the model's netlist that has the same values
  bool has_bare_zero = false;   // of an adder: a zero sum has no exponent
  bool is_twos = false;         // the output's significand is in two's complement
};

struct Layout {
  Netlist netlist;
  std::vector<NodeForm> forms;  // one for each node
};

Layout lay_out(const Netlist& netlist);

}  // namespace mmalab::rtl
