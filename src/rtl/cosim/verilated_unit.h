// The Verilated model as a SystemC module, with the ports of sc::MmaUnit.
#pragma once

#include <exception>

#include "rtl/verilator/engine.h"
#include "sc/tops/unit_ports.h"

namespace mmalab::rtl {

// It runs once for each event on its inputs. A pipeline's clock cycles pass inside that run.
class VerilatedUnit : public sc_core::sc_module, public sc::UnitPorts {
 public:
  SC_HAS_PROCESS(VerilatedUnit);
  // The netlist outlives the module.
  VerilatedUnit(const sc_core::sc_module_name& module_name, const Netlist& netlist,
                std::unique_ptr<RtlModel> model);

  const RtlModel& model() const { return *model_; }
  // The kernel would rewrite an exception's message, so a failure waits here for the caller.
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void update();

  const Netlist& netlist_;
  std::unique_ptr<RtlModel> model_;
  std::exception_ptr failure_;
};

}  // namespace mmalab::rtl
