// A leading-zero counter and the left shifter that it steers: value_o = value_i * 2^zeros, with its
// top bit set, or 0. Lossless.
#pragma once

#include "sc/blocks/leading_zeros.h"

namespace mmalab::sc {

class MmaNormalise : public Module {
 public:
  Input<Bits> value_i;
  Signal<Bits> value_o;
  const Signal<Bits>& zeros_o() const { return count_.zeros_o; }

  SC_HAS_PROCESS(MmaNormalise);
  MmaNormalise(const sc_core::sc_module_name& module_name, int bits);
  const char* kind() const override { return "MmaNormalise"; }

 private:
  void shift();

  MmaLeadingZeros count_;
};

}  // namespace mmalab::sc
