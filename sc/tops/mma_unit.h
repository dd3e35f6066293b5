// One block of a matrix unit, d = c + sum(a[k] * b[k]), elaborated from its netlist. Combinational:
// d_o settles in delta cycles, without a glitch.
//
//   sc_signal<sc_bv<256>> a, b;  // 16 lanes of fp16
//   sc_signal<sc_bv<32>> c, d;
//   mmalab::sc::MmaUnit mma("mma", unit);
//   mma.a_i(a);
//   mma.b_i(b);
//   mma.c_i(c);
//   mma.d_o(d);
//   sc_trace(file, mma, "mma");
#pragma once

#include "sc/signals/module.h"
#include "sc/tops/unit_ports.h"

namespace mmalab::sc {

class MmaSplit;

class MmaUnit : public Module, public UnitPorts {
 public:
  SC_HAS_PROCESS(MmaUnit);
  MmaUnit(const sc_core::sc_module_name& module_name, const Netlist& netlist);
  MmaUnit(const sc_core::sc_module_name& module_name, const Unit& unit)
      : MmaUnit(module_name, expand(unit)) {}
  const char* kind() const override { return "MmaUnit"; }

  const Netlist& netlist() const { return netlist_; }
  // The output of one lane of one block.
  const Signal<TermBits>& term(Tap tap) const { return *terms_[tap.node][tap.lane]; }

 private:
  using Terms = std::vector<const Signal<TermBits>*>;

  const MmaSplit* split(const std::string& operand, const VectorIn* port);
  // Each makes one node's modules, and returns their outputs.
  Terms elaborate(const Node& node, const Decoder& block);
  Terms elaborate(const Node& node, const Multiplier& block);
  Terms elaborate(const Node& node, const Aligner& block);
  Terms elaborate(const Node& node, const Adder& block);
  Terms elaborate(const Node& node, const Rounder& block);
  Terms elaborate(const Node& node, const RunningSum& block);
  template <typename Lane, typename Block, typename Connect>
  Terms make_lanes(const Node& node, const Block& block, const Connect& connect);
  const Signal<Bits>& make_encoder();
  void drive_d_o();  // and running_o

  const Netlist netlist_;
  std::array<const MmaSplit*, kPorts> operands_{};
  const MmaSplit* random_ = nullptr;
  std::vector<Terms> terms_;
  const Signal<Bits>* d_ = nullptr;
};

}  // namespace mmalab::sc
