// A netlist as the ports, signals and instances of one SystemVerilog module.
#pragma once

#include "rtl/emit/cells.h"

namespace mmalab::rtl {

struct Instance {
  std::string name;
  Cell cell;
  std::vector<std::string> inputs;  // an expression for each of the cell's inputs
  std::string output;               // a signal
};

// The instances of one node, or of the encoder.
struct BlockInstances {
  std::string name;
  std::vector<Instance> instances;
  std::vector<int> sources;  // the blocks that it reads, by index
};

// One for each node, and then the encoder's.
std::vector<BlockInstances> instantiate(const Netlist& netlist);

// Such as "align_lane3", or "add" for a block of one lane.
std::string signal_name(const Netlist& netlist, Tap tap);

// The module's inputs: a_i, b_i, c_i, then scale_a_i, scale_b_i and random_i if it has them. Lane 0
// is in the lowest bits.
std::vector<CellPort> input_ports(const Netlist& netlist);
CellPort output_port(const Netlist& netlist);
// Every lane of those inputs, in their order.
void flatten_inputs(const BlockInputs& inputs, std::uint64_t* words);

// The most products that one evaluation of the module takes.
int block_depth(const Unit& unit);

}  // namespace mmalab::rtl
