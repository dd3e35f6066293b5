// The sum of aligned terms, which keeps their exponent even if it cancels.
//
//   terms_i --> a negator for each lane --> u_tree --sum--> to_magnitude --> term_o
//
// Exact, unless the block has too few carry bits. A NaN, or infinities of both signs, give NaN;
// otherwise an infinite term gives that infinity. A zero sum has the sign that IEEE 754 gives it.
#pragma once

#include "model/blocks/add.h"
#include "sc/blocks/adder_tree.h"

namespace mmalab::sc {

class MmaAdd : public Module {
 public:
  std::deque<Input<TermBits>> terms_i;
  Signal<TermBits> term_o;

  SC_HAS_PROCESS(MmaAdd);
  MmaAdd(const sc_core::sc_module_name& module_name, const Adder& block);
  const char* kind() const override { return "MmaAdd"; }

 private:
  void to_magnitude();
  bool sign_of_zero() const;

  const Adder block_;
  MmaAdderTree tree_;
  Input<Bits> sum_;
};

}  // namespace mmalab::sc
