// The multiplexer in front of a sum that stays between the blocks of a chain: the block before's
// term if resume_i is set, and otherwise start_i, or +0 where there is none. Lossless.
#pragma once

#include "model/blocks/running_sum.h"
#include "sc/signals/module.h"

namespace mmalab::sc {

class MmaRunningSum : public Module {
 public:
  VectorIn resume_i{"resume_i", 1};
  VectorIn running_i;  // a packed term
  std::optional<Input<TermBits>> start_i;
  Signal<TermBits> term_o;

  SC_HAS_PROCESS(MmaRunningSum);
  MmaRunningSum(const sc_core::sc_module_name& module_name, const RunningSum& block);
  const char* kind() const override { return "MmaRunningSum"; }

 private:
  void select();

  const WireType carried_;
};

}  // namespace mmalab::sc
