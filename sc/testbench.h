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

}  // namespace mmalab::sc
