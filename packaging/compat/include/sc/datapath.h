// 0.1.0's top module: an MmaUnit behind ports of CodeBus. New designs use sc/tops/mma_unit.h.
#pragma once

#include <memory>

#include "netlist/netlist.h"
#include "sc/bus.h"
#include "sc/probe.h"
#include "sc/tops/unit_bench.h"

namespace mmalab::sc {

class Datapath : public sc_core::sc_module {
 public:
  // A bus has idle_bus(port).lanes.size() lanes, or none, which stands for zeros. A port that the
  // netlist lacks may be left unbound.
  sc_core::sc_in<CodeBus>& codes_i(Port port) { return codes_i_[static_cast<int>(port)]; }
  sc_core::sc_in<CodeBus> random_i{"random_i"};
  sc_core::sc_out<Code> d_o{"d_o"};

  const Netlist& netlist() const { return netlist_; }
  // Zeros in every lane of the port: the value to start its signal with.
  CodeBus idle_bus(Port port) const {
    const Node* decoder = netlist_.decoder_of(port);
    return {std::vector<Code>(decoder != nullptr ? decoder->lanes : 0)};
  }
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

class DatapathOnUnit : public Datapath {
 public:
  using SC_CURRENT_USER_MODULE = DatapathOnUnit;

  DatapathOnUnit(const sc_core::sc_module_name& module_name, const Netlist& description)
      : Datapath(module_name, description), bench_("bench", description) {
    SC_METHOD(take_inputs);
    for (int i = 0; i < kPorts; ++i) sensitive << codes_i(static_cast<Port>(i));
    sensitive << random_i;
    SC_METHOD(give_result);
    sensitive << bench_.unit().d_o;
  }

  Term<Wide> term_at(Tap tap) const override { return to_term(bench_.unit().term(tap).read()); }

  std::vector<Probe> probes() const override {
    std::vector<Probe> all;
    for (const Probe& probe : wave_signals(bench_.unit())) {
      if (probe.name.find('.') != std::string::npos) continue;
      all.push_back(probe);
      if (probe.radix != Radix::kSigned && probe.name != "shift") continue;
      // These had 32 bits.
      all.back() = integer_probe(probe.block, probe.lane, probe.name.c_str(), [probe] {
        const Bits bits(probe.width, low_word(probe.read()));
        return static_cast<int>((probe.name == "shift" ? bits : bits.sign_extended(64)).word());
      });
      all.back().is_folded = probe.is_folded;
    }
    return all;
  }

 private:
  void before_end_of_elaboration() override {
    const auto tie_off = [this](sc_core::sc_in<CodeBus>& port, const CodeBus& idle) {
      if (idle.lanes.empty() && port.bind_count() == 0) port(no_lanes_);
    };
    for (const Port port : {Port::kScaleA, Port::kScaleB}) tie_off(codes_i(port), idle_bus(port));
    tie_off(random_i, idle_random_bus());
  }

  void take_inputs() {
    BlockInputs inputs;
    for (int i = 0; i < kPorts; ++i) {
      const auto port = static_cast<Port>(i);
      const std::size_t lanes = idle_bus(port).lanes.size();
      if (lanes > 0) inputs[port] = codes_on(codes_i(port), lanes, port_name(port));
    }
    if (netlist().random_inputs > 0) inputs.random = codes_on(random_i, netlist().random_inputs);
    bench_.drive(inputs);
  }

  void give_result() { d_o.write(bench_.outputs().d()); }

  UnitBench bench_;
  sc_core::sc_signal<CodeBus> no_lanes_{"no_lanes"};
};

inline std::unique_ptr<Datapath> make_datapath(const char* name, const Netlist& netlist) {
  return std::make_unique<DatapathOnUnit>(name, netlist);
}

}  // namespace mmalab::sc
