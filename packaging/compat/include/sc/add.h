// The adder tree as a module. blocks/add.h has its contract.
#pragma once

#include "sc/stage.h"

namespace mmalab::sc {

template <typename Word>
class AdderTree : public Stage<Word> {
 public:
  AdderTree(const sc_core::sc_module_name& module_name, const Node& node)
      : Stage<Word>(module_name, node), block_(std::get<Adder>(node.block)) {}

 private:
  void compute(std::vector<Term<Word>>& outputs) override {
    outputs.front() = add<Word>(block_, this->inputs());
  }

  const Adder& block_;
};

}  // namespace mmalab::sc
