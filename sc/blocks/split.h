// Part selects: a port's bit vector as a signal for each lane.
#pragma once

#include "sc/signals/module.h"

namespace mmalab::sc {

class MmaSplit : public Module {
 public:
  VectorIn vector_i;
  std::deque<Signal<Bits>> lanes_o;

  SC_HAS_PROCESS(MmaSplit);
  MmaSplit(const sc_core::sc_module_name& module_name, Lanes lanes);
  const char* kind() const override { return "MmaSplit"; }

 private:
  void split();
  // Waveforms show each lane where it is read.
  void list_nets(std::vector<Net>& /*list*/) const override {}
};

}  // namespace mmalab::sc
