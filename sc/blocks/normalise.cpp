#include "sc/blocks/normalise.h"

namespace mmalab::sc {

MmaNormalise::MmaNormalise(const sc_core::sc_module_name& module_name, int bits)
    : Module(module_name),
      value_i("value_i", bits),
      value_o("value_o", bits),
      count_("u_count", bits) {
  count_.value_i(value_i);

  SC_METHOD(shift);
  reads(value_i, count_.zeros_o);
  drives(value_o);
}

void MmaNormalise::shift() {
  const Bits& zeros = count_.zeros_o.read();
  Bits value = value_i.read();
  for (int stage = 0; stage < zeros.width(); ++stage) {
    value = mux(zeros[stage], value << (1 << stage), value);
  }
  value_o.write(value);
}

}  // namespace mmalab::sc
