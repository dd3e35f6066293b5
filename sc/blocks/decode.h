// The decoder of one lane: a code becomes a term.
//
// Lossless, but for padding and unused bits, and for `flush`, which turns a subnormal into a zero
// of its sign. A subnormal has the least normal exponent, a fixed-point number has the exponent 0,
// and a zero has none. Every code is legal.
#pragma once

#include "model/blocks/decode.h"
#include "sc/signals/module.h"

namespace mmalab::sc {

class MmaDecode : public Module {
 public:
  Input<Bits> code_i;
  Signal<TermBits> term_o;

  SC_HAS_PROCESS(MmaDecode);
  MmaDecode(const sc_core::sc_module_name& module_name, const Decoder& block);
  const char* kind() const override { return "MmaDecode"; }

 private:
  void decode_float();
  void decode_integer();
  void list_nets(std::vector<Net>& list) const override;

  const Format format_;
  const bool flush_;
};

}  // namespace mmalab::sc
