#include "sc/blocks/adder_tree.h"

namespace mmalab::sc {

MmaAdderNode::MmaAdderNode(const sc_core::sc_module_name& module_name, int x_bits, int y_bits,
                           int sum_bits)
    : Module(module_name), x_i("x_i", x_bits), y_i("y_i", y_bits), sum_o("sum_o", sum_bits) {
  SC_METHOD(add);
  reads(x_i, y_i);
  drives(sum_o);
}

void MmaAdderNode::add() {
  const int bits = sum_o.read().width();
  sum_o.write(x_i.read().sign_extended(bits) + y_i.read().sign_extended(bits));
}

MmaAdderTree::MmaAdderTree(const sc_core::sc_module_name& module_name, int addends, int bits,
                           int most_bits)
    : Tree(module_name),
      addends_i(array_of<Input<Bits>>("addends_i", addends, bits)),
      sum_o(make_nodes(most_bits)) {}

Source<Bits> MmaAdderTree::make_nodes(int most_bits) {
  return reduce({addends_i.begin(), addends_i.end()},
                [&](const std::string& node, int x_bits, int y_bits) -> MmaAdderNode& {
                  const int sum_bits = std::min(std::max(x_bits, y_bits) + 1, most_bits);
                  return make<MmaAdderNode>(node, x_bits, y_bits, sum_bits);
                });
}

}  // namespace mmalab::sc
