#pragma once

#include "sc/datapath.h"

namespace mmalab::sc {

// A datapath with a signal on each of its ports.
class Testbench : public sc_core::sc_module {
 public:
  Testbench(const sc_core::sc_module_name& module_name, const Netlist& netlist);

  // Writes the input signals; the caller then lets the kernel run.
  void drive(const BlockInputs& inputs);
  Code d() const { return d_.read(); }
  const Datapath& datapath() const { return *datapath_; }

 private:
  using Input = sc_core::sc_signal<CodeBus>;

  std::unique_ptr<Datapath> datapath_;
  std::array<std::unique_ptr<Input>, kPorts> codes_;
  Input random_;
  sc_core::sc_signal<Code> d_{"d"};
  CodeBus next_;  // reused, so that driving allocates nothing
};

inline Testbench::Testbench(const sc_core::sc_module_name& module_name, const Netlist& netlist)
    : sc_module(module_name),
      datapath_(make_datapath("datapath", netlist)),
      random_("random", datapath_->idle_random_bus()) {
  for (int i = 0; i < kPorts; ++i) {
    const auto port = static_cast<Port>(i);
    codes_[i] = std::make_unique<Input>(port_name(port).c_str(), datapath_->idle_bus(port));
    datapath_->codes_i(port)(*codes_[i]);
  }
  datapath_->random_i(random_);
  datapath_->d_o(d_);
}

inline void Testbench::drive(const BlockInputs& inputs) {
  const auto write = [this](Input& signal, const std::vector<Code>& codes) {
    if (codes.empty()) return;
    next_.lanes = codes;
    signal.write(next_);
  };
  for (int i = 0; i < kPorts; ++i) write(*codes_[i], inputs.ports[i]);
  write(random_, inputs.random);
}

}  // namespace mmalab::sc
