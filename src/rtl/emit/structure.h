// A netlist as the ports, signals and instances of one SystemVerilog module.
#pragma once

#include "rtl/emit/cells.h"
#include "rtl/emit/layout.h"

namespace mmalab::rtl {

struct Instance {
  std::string name;
  Cell cell;
  std::vector<std::string> inputs;  // an expression for each of the cell's inputs
  std::string output;               // a signal
  int step = 0;                     // it waits for those of its block that have a lower one
};

// The instances of one node, or of the encoder.
struct BlockInstances {
  std::string name;
  std::vector<Instance> instances;
  std::vector<int> sources;  // the blocks that it reads, by index
};

// One for each node, and then the encoder's.
std::vector<BlockInstances> instantiate(const Layout& layout);
// Those of its layout.
std::vector<BlockInstances> instantiate(const Netlist& netlist);

// Such as "align_lane3", or "add" for a block of one lane. A name that could be a keyword gains
// "_term".
std::string signal_name(const Netlist& netlist, Tap tap);

// The module's inputs: a_i, b_i, c_i, then scale_a_i, scale_b_i, random_i, resume_i and running_i
// if it has them. Lane 0 is in the lowest bits.
std::vector<CellPort> input_ports(const Netlist& netlist);
CellPort output_port(const Netlist& netlist);
// That one, d_o, and running_o if there is a running sum.
std::vector<CellPort> output_ports(const Netlist& netlist);
// Every lane of the codes and of the random inputs, in their order.
void flatten_inputs(const BlockInputs& inputs, std::uint64_t* words);
// Every lane of all input ports, each in its lane_words().
void flatten_inputs(const Netlist& netlist, const BlockInputs& inputs, std::uint64_t* words);

// A term as the bits of a port, and back.
Wide packed_term(const WireType& type, const Term<Wide>& term);
Term<Wide> unpacked_term(const WireType& type, const Wide& bits, bool is_twos = false);

}  // namespace mmalab::rtl
