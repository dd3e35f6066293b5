// The alignment shifter of one lane: brings a term to the common exponent E.
//
//   term_i, E --> subtract --shift--> u_shifter --kept, guard, sticky--> trim --> term_o
//
// The term is rounded to a multiple of 2^(E - kept_bits), which is where bits are lost. It keeps
// its kind and its sign, also when nothing of its significand is left.
#pragma once

#include "model/blocks/align.h"
#include "sc/blocks/shift_right.h"

namespace mmalab::sc {

class MmaAlign : public Module {
 public:
  Input<TermBits> term_i;
  Input<Exponent> max_exponent_i;
  // The term whose sign a one's complement is taken against, if the block names one.
  std::optional<Input<TermBits>> reference_i;
  Signal<TermBits> term_o;

  SC_HAS_PROCESS(MmaAlign);
  // `type` is block.output_type().
  MmaAlign(const sc_core::sc_module_name& module_name, const Aligner& block, int lane,
           const WireType& type);
  const char* kind() const override { return "MmaAlign"; }

 private:
  void subtract();
  void trim();
  void list_nets(std::vector<Net>& list) const override;

  const AlignerLane lane_;
  const Rounding mode_;
  const bool ones_complement_;
  const int lift_;     // added to the shift, so that it is never negative
  const int padding_;  // where other lanes keep more bits than this one
  Signal<Bits> shift_;
  MmaShiftRight shifter_;
  Bits lost_;
  bool increment_ = false;
};

}  // namespace mmalab::sc
