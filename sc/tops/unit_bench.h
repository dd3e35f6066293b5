#pragma once

#include "sc/tops/mma_unit.h"

namespace mmalab::sc {

// An MmaUnit with a signal on each of its ports.
class UnitBench : public sc_core::sc_module {
 public:
  // What one module on the bench gives.
  class Outputs {
   public:
    Outputs(const Netlist& netlist, UnitPorts& module);

    Code d() const { return Bits(d_.read(), 0, d_.read().length()).word(); }
    Term<Wide> carried() const;

   private:
    WireType carried_type_;
    Signal<sc_dt::sc_bv_base> d_;
    Signal<sc_dt::sc_bv_base> running_;
  };

  UnitBench(const sc_core::sc_module_name& module_name, const Netlist& netlist);

  const MmaUnit& unit() const { return unit_; }
  const Outputs& outputs() const { return outputs_.front(); }
  // Puts a further module of the same netlist on the same inputs.
  const Outputs& connect(UnitPorts& module);

  // Writes the inputs; the caller then lets the kernel run.
  void drive(const BlockInputs& inputs);

 private:
  // A buffer has an event for every write, so a model with state also sees a repeated vector.
  struct Driver {
    Driver(const std::string& buffer_name, Lanes lanes);
    void drive(std::span<const Code> codes);

    int lane_bits;
    sc_dt::sc_bv_base next;
    sc_core::sc_buffer<sc_dt::sc_bv_base> buffer;
  };

  const PortLanes lanes_;
  std::deque<Driver> operands_;
  Driver random_{"random", lanes_.random};
  Driver resume_{"resume", {1, 1}};
  Driver running_{"running", lanes_.running};
  MmaUnit unit_;
  std::deque<Outputs> outputs_;
};

}  // namespace mmalab::sc
