// A whole aligner: one tree of exponent comparators, which steers a shifter for each lane.
#pragma once

#include "sc/blocks/align.h"
#include "sc/blocks/max_exponent.h"

namespace mmalab::sc {

class MmaAligner : public Module {
 public:
  std::deque<Input<TermBits>> terms_i;
  const Signal<TermBits>& term_o(int lane) const { return lanes_[lane]->term_o; }

  MmaAligner(const sc_core::sc_module_name& module_name, const Aligner& block);
  const char* kind() const override { return "MmaAligner"; }

 private:
  void list_nets(std::vector<Net>& list) const override;

  MmaMaxExponent max_exponent_;
  std::vector<const MmaAlign*> lanes_;
};

}  // namespace mmalab::sc
