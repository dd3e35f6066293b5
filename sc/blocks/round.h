// The rounder of one lane: normalises a term and rounds it, once, to a grid.
//
//   term_i --> u_normalise --> u_denormalise --kept, guard, sticky--> increment
//                   \--zeros--> place --shift--^                          \--> limit --> term_o
//
// The result is what a decoder would give for the rounded value. Rounding comes first, with no
// upper limit on the exponent; then the overflow rule; then flushing. NaN stays NaN.
#pragma once

#include "model/blocks/round.h"
#include "sc/blocks/normalise.h"
#include "sc/blocks/shift_right.h"

namespace mmalab::sc {

class MmaRound : public Module {
 public:
  Input<TermBits> term_i;
  std::optional<Input<Bits>> random_i;  // in a stochastic mode
  Signal<TermBits> term_o;

  SC_HAS_PROCESS(MmaRound);
  MmaRound(const sc_core::sc_module_name& module_name, const Rounder& block);
  const char* kind() const override { return "MmaRound"; }

 private:
  void place();
  void increment();
  bool gains_one(const Bits& kept) const;
  void limit();
  TermBits out_of_range() const;
  void list_nets(std::vector<Net>& list) const override;

  const Rounder block_;
  MmaNormalise normalise_;
  Signal<Exponent> cut_exponent_;  // of the highest bit that is kept
  Signal<Bits> shift_;             // not 0 only for a subnormal result
  MmaShiftRight denormalise_;
  Signal<Bits> rounded_;
  Signal<Exponent> rounded_exponent_;
  bool increment_ = false;
  bool overflows_ = false;
};

}  // namespace mmalab::sc
