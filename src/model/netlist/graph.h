// A datapath that a user wires: named blocks with their parameters, as a design file has them.
// docs/graphs.md describes them, and expand() makes a netlist of them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/formats/format.h"

namespace mmalab {

// A value as it was written; a list has its items joined by commas.
struct GraphParameter {
  std::string value;
  Place place;

  bool operator==(const GraphParameter& other) const { return value == other.value; }
};

struct GraphBlock {
  std::string name;
  std::map<std::string, GraphParameter> parameters;  // one names the kind of block and its inputs
  Place place;

  bool operator==(const GraphBlock& other) const {
    return name == other.name && parameters == other.parameters;
  }
};

struct Graph {
  std::vector<GraphBlock> blocks;
  std::vector<Format> formats;  // the user's own, which parameters may name

  bool operator==(const Graph&) const = default;
};

}  // namespace mmalab
