// Puts an H100's combinational unit into a clocked design: an accumulator that takes one block of
// 16 products a cycle and feeds its register back as c. It writes accumulator.vcd, with every
// signal down to the partial products.
#include <iostream>
#include <mmalab.hpp>

using sc_dt::sc_bv;

class Accumulator : public sc_core::sc_module {
 public:
  sc_core::sc_in<bool> clk_i{"clk_i"};
  sc_core::sc_in<sc_bv<256>> a_i{"a_i"};
  sc_core::sc_in<sc_bv<256>> b_i{"b_i"};
  sc_core::sc_signal<sc_bv<32>> sum_q{"sum_q"};
  mmalab::sc::MmaUnit mma;

  SC_HAS_PROCESS(Accumulator);

  Accumulator(const sc_core::sc_module_name& module_name, const mmalab::Unit& unit)
      : sc_module(module_name), mma("mma", unit) {
    mma.a_i(a_i);
    mma.b_i(b_i);
    mma.c_i(sum_q);
    mma.d_o(sum_d_);

    SC_METHOD(store);
    sensitive << clk_i.pos();
    dont_initialize();
  }

 private:
  void store() { sum_q.write(sum_d_.read()); }

  sc_core::sc_signal<sc_bv<32>> sum_d_{"sum_d"};
};

int sc_main(int /*argc*/, char* /*argv*/[]) {
  const mmalab::Unit unit = select_unit(mmalab::load_design("h100"), {.a = "fp16"}).unit;
  const sc_core::sc_time period(1, sc_core::SC_NS);
  sc_core::sc_clock clk("clk", period, 0.5, period / 2);
  sc_core::sc_signal<sc_bv<256>> a("a");
  sc_core::sc_signal<sc_bv<256>> b("b");

  Accumulator accumulator("accumulator", unit);
  accumulator.clk_i(clk);
  accumulator.a_i(a);
  accumulator.b_i(b);

  sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file("accumulator");
  sc_trace(file, clk, "clk");
  sc_trace(file, accumulator.mma, "mma");

  a.write(mmalab::sc::packed_codes(std::vector<mmalab::Code>(16, 0x3e00), 16));  // 1.5
  b.write(mmalab::sc::packed_codes(std::vector<mmalab::Code>(16, 0x4000), 16));  // 2
  for (int cycle = 1; cycle <= 3; ++cycle) {
    sc_core::sc_start(period);
    const mmalab::Code sum = accumulator.sum_q.read().to_uint();
    std::cout << "cycle " << cycle << ": " << decimal_text(unit.acc, sum) << "\n";
  }
  sc_core::sc_close_vcd_trace_file(file);
  return 0;
}
