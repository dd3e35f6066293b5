// A unit's datapath for one block of N products, as a graph of the blocks in model/blocks.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/blocks/add.h"
#include "model/blocks/align.h"
#include "model/blocks/decode.h"
#include "model/blocks/encode.h"
#include "model/blocks/multiply.h"
#include "model/blocks/round.h"
#include "model/blocks/running_sum.h"
#include "model/netlist/unit.h"

namespace mmalab {

// One output lane of one node.
struct Tap {
  int node = 0;
  int lane = 0;

  bool operator==(const Tap&) const = default;
};

// Output lane i comes from:
//   Decoder     code i of its port (it has no inputs)
//   Multiplier  inputs 2i and 2i + 1
//   Aligner     input i, and the exponents of all
//   Adder       all inputs (it has one lane)
//   Rounder     input i
//   RunningSum  its input, if it has one, or the block before (it has one lane)
// An adder's inputs all come from one aligner, and only adders read an aligner.
using Block = std::variant<Decoder, Multiplier, Aligner, Adder, Rounder, RunningSum>;

struct Node {
  std::string name;  // an identifier, the same in explain, waveforms and SystemVerilog
  Block block;
  std::vector<Tap> inputs;
  int lanes = 0;
  WireType type;  // of every output lane

  bool operator==(const Node&) const = default;
};

struct Netlist {
  std::vector<Node> nodes;  // each after those that it reads
  Tap result;
  Encoder encoder;  // turns `result` into d; its name is "encode"
  int random_inputs = 0;
  int random_bits = 0;         // of each
  std::vector<Tap> watched;    // what the encoder's NaN rules read, rule after rule
  std::optional<Tap> carried;  // what the one RunningSum, if there is one, gives in the next block

  bool operator==(const Netlist&) const = default;

  const WireType& type_of(Tap tap) const { return nodes[tap.node].type; }
  // The decoder of a port, or null if the netlist has no such port.
  const Node* decoder_of(Port port) const;
  int widest_wire() const;
  // Whether std::uint64_t holds every wire and every sum; otherwise the blocks need Wide.
  bool fits_machine_word() const;
};

// Expands the knobs into blocks. It is the one place that knows what a wiring is. Throws Error if
// the knobs make no sense together, or need a wire of more than kWidestWire bits.
Netlist expand(const Unit& unit);

// What a netlist reads for one block: as many codes on each port as its decoder has lanes.
struct BlockInputs {
  std::array<std::vector<Code>, kPorts> ports;
  std::vector<std::uint64_t> random;
  // The carried term of the block before, for a netlist that has one; nothing in an instruction's
  // first block. c stays the same through all the blocks of such an instruction.
  std::optional<Term<Wide>> running;

  std::vector<Code>& operator[](Port port) { return ports[static_cast<int>(port)]; }
  const std::vector<Code>& operator[](Port port) const { return ports[static_cast<int>(port)]; }
};

// "a", "b", "c", "scale_a" or "scale_b".
std::string port_name(Port port);

}  // namespace mmalab
