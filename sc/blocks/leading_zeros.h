// A leading-zero counter. Each stage looks at the upper half of what is left, gives one bit of the
// count, and passes on the half that holds the leading one. For 0 the count means nothing.
#pragma once

#include "sc/signals/module.h"

namespace mmalab::sc {

class MmaLeadingZeros : public Module {
 public:
  Input<Bits> value_i;
  Signal<Bits> zeros_o;

  SC_HAS_PROCESS(MmaLeadingZeros);
  MmaLeadingZeros(const sc_core::sc_module_name& module_name, int bits);
  const char* kind() const override { return "MmaLeadingZeros"; }

 private:
  void count();
};

}  // namespace mmalab::sc
