// One block of a dot product, with the value on every wire.
#pragma once

#include "model/engine/ref.h"
#include "vectors/values/real.h"

namespace mmalab {

struct BlockTrace {
  BlockTrace(const BlockSpan& block, const Netlist& blocks, const BlockInputs& codes)
      : span(block), netlist(blocks), inputs(codes), wires(trace_block(blocks, codes)) {}

  const Term<Wide>& term(Tap tap) const { return wires[tap.node][tap.lane]; }
  Real value(Tap tap) const { return {term(tap), netlist.type_of(tap).frac_bits}; }
  // What a lane of an aligner or a rounder adds to its input; 0 unless both are finite.
  Real change(Tap tap) const {
    const Real difference = value(tap) - value(netlist.nodes[tap.node].inputs[tap.lane]);
    return difference.is_finite() ? difference : Real();
  }

  BlockSpan span;
  const Netlist& netlist;
  const BlockInputs& inputs;
  WireValues wires;
};

// Each step of the block, in the netlist's order and under the netlist's names.
std::string steps_text(const BlockTrace& trace);

// Tables of the lanes of a multiplier array, and of a rounder with several lanes.
std::string products_text(const BlockTrace& trace, int node);
std::string rounded_lanes_text(const BlockTrace& trace, int node);
// The picture of an adder, the aligned lanes that it reads, and the rounders that follow at once.
std::string sum_text(const BlockTrace& trace, int adder, const std::vector<int>& rounders);

// The code, the value and any remark of one lane of a decoder.
struct OperandText {
  std::string code;
  std::string value;
  std::string remark;
};
OperandText operand_text(const BlockTrace& trace, Tap tap);

// What a lane of a rounder did beyond keeping its value, such as "overflow"; may be empty.
std::string rounding_remark(const BlockTrace& trace, Tap tap);

}  // namespace mmalab
