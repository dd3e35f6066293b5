// The kinds of block in a graph, and the table of their parameters.
#pragma once

#include <optional>

#include "model/netlist/graph.h"

namespace mmalab {

struct GraphParameter {
  std::string name;
  std::vector<std::string> kinds;  // of the blocks that take it; none if it names a kind itself
  std::vector<std::string> words;  // that it takes
  std::optional<std::pair<int, int>> numbers;  // the least and the largest
  std::string topic;                           // its name in `coverage`, if that counts its changes
  bool is_per_input = false;                   // it takes a list too, with a value for each input
  bool has_knob = false;                       // a knob of the unit gives its default

  bool names_a_kind() const { return kinds.empty(); }
  // Whether `block` takes it. A sum that has `to` takes what a rounder does.
  bool applies_to(const GraphBlock& block) const;
  // The value as a graph stores it. Throws Error if it is not allowed; lanes and the like, which
  // have neither words nor numbers, are left for expand().
  std::string checked(std::string_view value) const;
};

// The kinds, and then the others in the order of the datapath.
const std::vector<GraphParameter>& graph_parameters();
// The parameter of BLOCK.PARAMETER. Throws Error for an unknown one.
const GraphParameter& parameter_of_key(std::string_view key);

// "multiply", "sum" and so on, or "decode" for a port. Throws Error unless the block has one kind,
// and only parameters of that kind.
std::string kind_of(const GraphBlock& block);

}  // namespace mmalab
