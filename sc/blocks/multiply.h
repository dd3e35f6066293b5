// The multiplier of one lane: signs, exponents and special values around an array.
//
// Significands multiply and exponents add, and the product has an exponent if both factors have
// one. A NaN factor, or zero times infinity, gives NaN. A zero keeps the product's sign. There is a
// normaliser only if the block normalises, overflows or flushes its products.
#pragma once

#include "sc/blocks/multiplier_array.h"
#include "sc/blocks/normalise.h"

namespace mmalab::sc {

class MmaMultiply : public Module {
 public:
  Input<TermBits> x_i;
  Input<TermBits> y_i;
  Signal<TermBits> term_o;

  SC_HAS_PROCESS(MmaMultiply);
  MmaMultiply(const sc_core::sc_module_name& module_name, const Multiplier& block);
  const char* kind() const override { return "MmaMultiply"; }

 private:
  void assemble();
  TermBits by_value(bool negative, int exponent_sum) const;

  const Multiplier block_;
  MmaMultiplierArray array_;
  MmaNormalise* normalise_ = nullptr;
};

}  // namespace mmalab::sc
