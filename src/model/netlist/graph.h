// A datapath that a user wires: named blocks with their parameters, as a design file has them.
// docs/graphs.md describes them, and expand() makes a netlist of them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/formats/format.h"

namespace mmalab {

struct GraphBlock {
  std::string name;
  // In lower case; a list has commas. One of them names the kind of block, and holds its inputs.
  std::map<std::string, std::string, std::less<>> parameters;
  Place place;  // for messages

  bool operator==(const GraphBlock& other) const {
    return name == other.name && parameters == other.parameters;
  }

  // Null if it is not given.
  const std::string* find(std::string_view parameter) const;
  // The kind of block first, and the others in the order of the datapath.
  std::vector<std::pair<std::string, std::string>> ordered_parameters() const;
};

struct Graph {
  std::vector<GraphBlock> blocks;
  std::vector<Format> formats;  // those of the user's own that a block names

  bool operator==(const Graph&) const = default;

  const GraphBlock* find(std::string_view name) const;
  // Appends a block without parameters. Throws Error for a bad name, or one that is taken.
  void add_block(std::string_view name, const Place& place = {});
  // `key` is BLOCK.PARAMETER, and the value "default" removes the parameter. Throws Error for an
  // unknown block or parameter, and for a value not allowed.
  void set(std::string_view key, std::string_view value, std::span<const Format> custom = {});
};

// After repeats are written out, and each sum is taken apart into its blocks.
inline constexpr int kMostGraphBlocks = 1024;
inline constexpr int kMostGraphWires = 8192;

// Whether the name is that of an input: a, b, c, scale_a or scale_b.
bool is_port_name(std::string_view name);

// A graph on one line: BLOCK.PARAMETER=VALUE for each parameter, with semicolons between.
std::string graph_text(const Graph& graph);
Graph parse_graph(std::string_view text, std::span<const Format> custom = {});

}  // namespace mmalab
