// A balanced tree of two's complement adders. Each node is one bit wider than its wider operand, so
// the sum is exact, unless `most_bits` stops the growth: then it wraps modulo 2^most_bits.
#pragma once

#include "sc/blocks/tree.h"

namespace mmalab::sc {

class MmaAdderNode : public Module {
 public:
  Input<Bits> x_i;
  Input<Bits> y_i;
  Signal<Bits> sum_o;
  const Signal<Bits>& result() const { return sum_o; }

  SC_HAS_PROCESS(MmaAdderNode);
  MmaAdderNode(const sc_core::sc_module_name& module_name, int x_bits, int y_bits, int sum_bits);
  const char* kind() const override { return "MmaAdderNode"; }

 private:
  void add();
};

class MmaAdderTree : public Tree<Bits> {
 public:
  std::deque<Input<Bits>> addends_i;
  const Source<Bits> sum_o;  // the root's output

  MmaAdderTree(const sc_core::sc_module_name& module_name, int addends, int bits, int most_bits);
  const char* kind() const override { return "MmaAdderTree"; }

 private:
  Source<Bits> make_nodes(int most_bits);
};

}  // namespace mmalab::sc
