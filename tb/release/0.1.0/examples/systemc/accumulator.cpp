// Puts mmalab's combinational datapath into a clocked design: an accumulator that takes one block
// of products a cycle and feeds its register back as c.
#include <iostream>

#include "blocks/value.h"
#include "designs/catalog.h"
#include "designs/select.h"
#include "sc/datapath.h"

using mmalab::Port;
using mmalab::sc::CodeBus;

class Accumulator : public sc_core::sc_module {
 public:
  sc_core::sc_in<bool> clk_i{"clk_i"};
  sc_core::sc_in<CodeBus> a_i{"a_i"};
  sc_core::sc_in<CodeBus> b_i{"b_i"};

  SC_HAS_PROCESS(Accumulator);

  Accumulator(const sc_core::sc_module_name& module_name, const mmalab::Unit& unit)
      : sc_module(module_name),
        datapath_(mmalab::sc::make_datapath("datapath", expand(unit))),
        sum_q_("sum_q", datapath_->idle_bus(Port::kC)) {
    datapath_->codes_i(Port::kA)(a_i);
    datapath_->codes_i(Port::kB)(b_i);
    datapath_->codes_i(Port::kC)(sum_q_);
    datapath_->codes_i(Port::kScaleA)(no_lanes_);
    datapath_->codes_i(Port::kScaleB)(no_lanes_);
    datapath_->random_i(no_lanes_);
    datapath_->d_o(sum_d_);
    SC_METHOD(store);
    sensitive << clk_i.pos();
    dont_initialize();
  }

  mmalab::Code sum() const { return sum_q_.read().lanes.front(); }

 private:
  void store() { sum_q_.write({{sum_d_.read()}}); }

  std::unique_ptr<mmalab::sc::Datapath> datapath_;
  sc_core::sc_signal<CodeBus> sum_q_;
  sc_core::sc_signal<mmalab::Code> sum_d_{"sum_d"};
  sc_core::sc_signal<CodeBus> no_lanes_{"no_lanes"};  // this unit has no scales or random bits
};

int sc_main(int /*argc*/, char* /*argv*/[]) {
  const mmalab::Unit unit = select_unit(mmalab::load_design("h100"), {.a = "fp16"}).unit;
  const sc_core::sc_time period(1, sc_core::SC_NS);
  sc_core::sc_clock clk("clk", period, 0.5, period / 2);
  sc_core::sc_signal<CodeBus> a("a", {std::vector<mmalab::Code>(unit.n_fma, 0x3e00)});  // 1.5
  sc_core::sc_signal<CodeBus> b("b", {std::vector<mmalab::Code>(unit.n_fma, 0x4000)});  // 2

  Accumulator accumulator("accumulator", unit);
  accumulator.clk_i(clk);
  accumulator.a_i(a);
  accumulator.b_i(b);
  for (int cycle = 1; cycle <= 3; ++cycle) {
    sc_core::sc_start(period);
    std::cout << "cycle " << cycle << ": " << decimal_text(unit.acc, accumulator.sum()) << "\n";
  }
  return 0;
}
