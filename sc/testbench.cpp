#include "sc/testbench.h"

namespace mmalab::sc {

Testbench::Testbench(const sc_core::sc_module_name& module_name, const Netlist& netlist)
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

void Testbench::drive(const BlockInputs& inputs) {
  const auto write = [this](Input& signal, const std::vector<Code>& codes) {
    if (codes.empty()) return;
    next_.lanes = codes;
    signal.write(next_);
  };
  for (int i = 0; i < kPorts; ++i) write(*codes_[i], inputs.ports[i]);
  write(random_, inputs.random);
}

}  // namespace mmalab::sc
