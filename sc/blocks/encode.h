// The encoder: the result becomes a code.
//
// For a floating-point format nothing is lost, since the term comes from a rounder; -0 becomes 0
// where the format has one zero. A fixed-point value wraps or is clamped. A NaN gets the code of
// the first rule that applies to the watched terms.
#pragma once

#include "model/blocks/encode.h"
#include "sc/signals/module.h"

namespace mmalab::sc {

class MmaEncode : public Module {
 public:
  Input<TermBits> term_i;
  std::deque<Input<TermBits>> watched_i;
  std::optional<Input<Bits>> c_i;  // where the block has NaN rules, which may pass it on
  Signal<Bits> d_o;

  SC_HAS_PROCESS(MmaEncode);
  MmaEncode(const sc_core::sc_module_name& module_name, const Encoder& block,
            const std::vector<WireType>& watched = {}, int c_bits = 1);
  const char* kind() const override { return "MmaEncode"; }

 private:
  void select();
  Bits nan_code() const;
  Bits float_code(const TermBits& term) const;
  Bits integer_code(const TermBits& term) const;

  const Encoder block_;
};

}  // namespace mmalab::sc
