#include "sc/blocks/leading_zeros.h"

namespace mmalab::sc {

MmaLeadingZeros::MmaLeadingZeros(const sc_core::sc_module_name& module_name, int bits)
    : Module(module_name), value_i("value_i", bits), zeros_o("zeros_o", unsigned_bits(bits - 1)) {
  SC_METHOD(count);
  reads(value_i);
  drives(zeros_o);
}

void MmaLeadingZeros::count() {
  const int stages = zeros_o.read().width();
  Bits window = value_i.read().padded((1 << stages) - value_i.width());
  Bits zeros(stages);
  for (int stage = stages - 1; stage >= 0; --stage) {
    const int half = 1 << stage;
    const Bits upper = window.slice(half, half);
    const bool is_empty = !upper.any();
    zeros = zeros | Bits(stages, half).gated(is_empty);
    window = mux(is_empty, window.slice(0, half), upper);
  }
  zeros_o.write(zeros);
}

}  // namespace mmalab::sc
