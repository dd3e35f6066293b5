// Sign and magnitude to two's complement: each bit is inverted by the sign, which is also the carry
// in. Lossless with one bit more than the significand has; with fewer it wraps.
#pragma once

#include "sc/signals/module.h"

namespace mmalab::sc {

class MmaNegate : public Module {
 public:
  Input<TermBits> term_i;
  Signal<Bits> addend_o;

  SC_HAS_PROCESS(MmaNegate);
  MmaNegate(const sc_core::sc_module_name& module_name, const WireType& type, int bits);
  const char* kind() const override { return "MmaNegate"; }

 private:
  void negate();
};

}  // namespace mmalab::sc
