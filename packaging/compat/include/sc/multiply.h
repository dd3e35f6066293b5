// The multiplier array as a module. blocks/multiply.h has its contract.
#pragma once

#include "sc/stage.h"

namespace mmalab::sc {

template <typename Word>
class MultiplierArray : public Stage<Word> {
 public:
  MultiplierArray(const sc_core::sc_module_name& module_name, const Node& node)
      : Stage<Word>(module_name, node), block_(std::get<Multiplier>(node.block)) {}

 private:
  void compute(std::vector<Term<Word>>& outputs) override {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = multiply(block_, this->input(2 * i), this->input(2 * i + 1));
    }
  }

  const Multiplier& block_;
};

}  // namespace mmalab::sc
