// One block of a matrix unit as a combinational SystemC module, elaborated from its netlist.
//
//   auto datapath = mmalab::sc::make_datapath("mma", mmalab::expand(unit));
//   datapath->codes_i(Port::kA)(a_signal);  // and so on for every port
//   datapath->d_o(d_signal);
#pragma once

#include <memory>

#include "model/netlist/netlist.h"
#include "sc/bus.h"
#include "sc/probe.h"

namespace mmalab::sc {

class Datapath : public sc_core::sc_module {
 public:
  // Each bus must always have idle_bus(port).lanes.size() lanes; a port that the netlist lacks has
  // none, and is bound all the same.
  sc_core::sc_in<CodeBus>& codes_i(Port port) { return codes_i_[static_cast<int>(port)]; }
  sc_core::sc_in<CodeBus> random_i{"random_i"};
  sc_core::sc_out<Code> d_o{"d_o"};

  const Netlist& netlist() const { return netlist_; }
  // Zeros in every lane of the port: the value to start its signal with.
  CodeBus idle_bus(Port port) const;
  CodeBus idle_random_bus() const { return {std::vector<Code>(netlist_.random_inputs)}; }

  // The settled output of one lane of one block.
  virtual Term<Wide> term_at(Tap tap) const = 0;
  // Every signal of every block, in the netlist's order.
  virtual std::vector<Probe> probes() const = 0;

 protected:
  Datapath(const sc_core::sc_module_name& module_name, Netlist netlist)
      : sc_module(module_name), netlist_(std::move(netlist)) {}

 private:
  Netlist netlist_;
  sc_core::sc_vector<sc_core::sc_in<CodeBus>> codes_i_{"codes_i", kPorts};
};

std::unique_ptr<Datapath> make_datapath(const char* name, const Netlist& netlist);

}  // namespace mmalab::sc
