#include "sc/blocks/split.h"

namespace mmalab::sc {

MmaSplit::MmaSplit(const sc_core::sc_module_name& module_name, Lanes lanes)
    : Module(module_name),
      vector_i("vector_i", lanes),
      lanes_o(array_of<Signal<Bits>>("lanes_o", lanes.count, lanes.bits)) {
  SC_METHOD(split);
  reads(vector_i);
  drives(lanes_o);
}

void MmaSplit::split() {
  const int bits = vector_i.lanes().bits;
  int low = 0;
  for (Signal<Bits>& lane : lanes_o) {
    lane.write({vector_i.read(), low, bits});
    low += bits;
  }
}

}  // namespace mmalab::sc
