// Runs combinational processes in the order of their data, one rank in each delta cycle.
//
// If each process were sensitive to its inputs, a shifter would run when its product arrived and
// again after each level of the exponent tree, and every such glitch would ripple on to d. Here a
// process is sensitive to its rank: the length of the longest path that leads to it. So it runs
// once, on settled inputs, and no signal ever holds a value that the arithmetic cannot produce.
// When an outside input changes, the sequence starts again from rank 0. No time passes.
#pragma once

#include <deque>
#include <systemc>
#include <vector>

namespace mmalab::sc {

class Sequencer : public sc_core::sc_module {
 public:
  struct Process {
    sc_core::sc_process_handle handle;
    std::vector<const sc_core::sc_object*> reads;  // signals and ports
    std::vector<const sc_core::sc_object*> drives;
  };

  SC_HAS_PROCESS(Sequencer);
  explicit Sequencer(const sc_core::sc_module_name& module_name);

  Process& add(const sc_core::sc_process_handle& handle);

 private:
  void end_of_elaboration() override;
  void step();

  std::deque<Process> processes_;
  std::deque<sc_core::sc_event> ranks_;
  std::vector<const sc_core::sc_event*> input_changes_;
  sc_core::sc_process_handle step_;
  sc_core::sc_event next_delta_{"next_delta"};
  std::deque<sc_core::sc_event>::iterator next_rank_;
};

}  // namespace mmalab::sc
