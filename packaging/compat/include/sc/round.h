// The rounder as a module. blocks/round.h has its contract.
#pragma once

#include "sc/stage.h"

namespace mmalab::sc {

template <typename Word>
class RounderArray : public Stage<Word> {
 public:
  // All of the netlist's random inputs. Only a stochastic mode listens to it.
  sc_core::sc_in<CodeBus> random_i{"random_i"};

  RounderArray(const sc_core::sc_module_name& module_name, const Node& node)
      : Stage<Word>(module_name, node), block_(std::get<Rounder>(node.block)) {
    if (is_stochastic(block_.mode)) this->sensitive << random_i;
  }

  void add_probes(std::vector<Probe>& probes) const override {
    const std::string& block = this->node().name;
    for (int i = 0; i < this->node().lanes; ++i) {
      const int lane = this->probe_lane(i);
      probes.push_back(integer_probe(block, lane, "shift", [this, i] { return lost_bits(i); }));
      probes.push_back(flag_probe(block, lane, "guard", [this, i] {
        return lost_bits(i) > 0 && bit_at(this->input(i).significand, lost_bits(i) - 1);
      }));
      probes.push_back(flag_probe(block, lane, "sticky", [this, i] {
        return lost_bits(i) > 1 && low_bits(this->input(i).significand, lost_bits(i) - 1) != 0;
      }));
      if (!is_stochastic(block_.mode)) continue;
      probes.push_back({block, lane, "random", Radix::kHex, block_.random_bits,
                        [this, i] { return Wide(random(i)); }});
    }
    Stage<Word>::add_probes(probes);
  }

 private:
  void compute(std::vector<Term<Word>>& outputs) override {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = round(block_, this->input(i), random(i));
    }
  }

  std::uint64_t random(std::size_t lane) const {
    const std::vector<Code>& codes = random_i.read().lanes;
    if (!is_stochastic(block_.mode) || codes.empty()) return 0;
    if (codes.size() <= block_.first_random + lane) report_error(random_i, "has too few lanes");
    return codes.at(block_.first_random + lane);
  }

  int lost_bits(int lane) const {
    const Term<Word>& term = this->input(lane);
    return term.significand == 0 ? 0 : normalise(block_, term).lost_bits;
  }

  const Rounder& block_;
};

}  // namespace mmalab::sc
