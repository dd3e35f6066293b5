// The alignment shifter as a module. blocks/align.h has its contract.
#pragma once

#include "sc/stage.h"

namespace mmalab::sc {

template <typename Word>
class AlignmentShifter : public Stage<Word> {
 public:
  AlignmentShifter(const sc_core::sc_module_name& module_name, const Node& node)
      : Stage<Word>(module_name, node), block_(std::get<Aligner>(node.block)) {}

  void add_probes(std::vector<Probe>& probes) const override {
    const std::string& block = this->node().name;
    probes.push_back(
        integer_probe(block, -1, "max_exponent", [this] { return common_.value_or(0); }));
    for (int i = 0; i < this->node().lanes; ++i) {
      const int lane = this->probe_lane(i);
      probes.push_back(integer_probe(block, lane, "shift", [this, i] {
        return this->input(i).has_exponent ? common_.value_or(0) - this->input(i).exponent : 0;
      }));
      probes.push_back(
          {block, lane, "lost", Radix::kHex, block_.lanes[i].input.width(), [this, i] {
             return Wide(lost_in_alignment(block_.lanes[i], this->input(i), common_.value_or(0)));
           }});
    }
    Stage<Word>::add_probes(probes);
  }

 private:
  void compute(std::vector<Term<Word>>& outputs) override {
    common_ = max_exponent(block_, this->inputs());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = align(block_, block_.lanes[i], this->input(i), common_);
    }
  }

  const Aligner& block_;
  std::optional<int> common_;
};

}  // namespace mmalab::sc
