// The ports of the RTL's top module, as bit vectors with lane 0 in the lowest bits.
#pragma once

#include "model/netlist/netlist.h"
#include "sc/signals/ports.h"

namespace mmalab::sc {

// A port that a unit lacks has no lanes.
struct PortLanes {
  std::array<Lanes, kPorts> operands;
  Lanes random;
  Lanes running;
  Lanes d;

  explicit PortLanes(const Netlist& netlist);

  Lanes& operator[](Port port) { return operands[static_cast<int>(port)]; }
  const Lanes& operator[](Port port) const { return operands[static_cast<int>(port)]; }
};

// Each binds to a signal, or to a port of an enclosing module, of sc_bv<W> or sc_bv_base.
class UnitPorts {
 public:
  VectorIn a_i;
  VectorIn b_i;
  VectorIn c_i;
  OptionalPort<VectorIn> scale_a_i;
  OptionalPort<VectorIn> scale_b_i;
  OptionalPort<VectorIn> random_i;  // for stochastic rounding
  // For a sum that stays between blocks. resume_i is 0 in an instruction's first block; in the
  // others it is 1, and running_i is the running_o of the block before.
  OptionalPort<VectorIn> resume_i;
  OptionalPort<VectorIn> running_i;
  OptionalPort<VectorOut> running_o;
  VectorOut d_o;

  // Null if the unit lacks it.
  VectorIn* operand_i(Port port);
  // What stands on the inputs, for a model that is not made of modules.
  BlockInputs read_inputs(const Netlist& netlist);

 protected:
  explicit UnitPorts(const PortLanes& lanes);
};

// Between codes and a port's value. Codes must fit their lanes.
void pack_codes(std::span<const Code> codes, int bits, sc_dt::sc_bv_base& vector);
sc_dt::sc_bv_base packed_codes(std::span<const Code> codes, int bits);
std::vector<Code> unpacked_codes(const sc_dt::sc_bv_base& vector, int bits);

}  // namespace mmalab::sc
