// A barrel shifter into a window that reaches `extra_bits` below the input's lowest bit:
//
//   value_o = floor(value_i * 2^(extra_bits - distance_i))
//
// Stage s shifts by 2^s. Beside the stages, a mask picks out the input's bits that fall below the
// window: lost_o. The highest place below the window is guard_o, and sticky_o is the OR of all
// below that. Every distance is legal, and `extra_bits` may be negative.
#pragma once

#include "sc/signals/module.h"

namespace mmalab::sc {

class MmaShiftRight : public Module {
 public:
  Input<Bits> value_i;
  Input<Bits> distance_i;
  Signal<Bits> value_o;
  Signal<Bits> lost_o;
  Signal<bool> guard_o{"guard_o"};
  Signal<bool> sticky_o{"sticky_o"};

  SC_HAS_PROCESS(MmaShiftRight);
  MmaShiftRight(const sc_core::sc_module_name& module_name, int bits, int extra_bits,
                int distance_bits);
  const char* kind() const override { return "MmaShiftRight"; }

 private:
  void shift();
  void list_nets(std::vector<Net>& list) const override;

  const int extra_bits_;
  const int padding_;  // zeros below the input: the extra bits, and a place for the guard bit
  std::vector<Bits> stages_;
};

}  // namespace mmalab::sc
