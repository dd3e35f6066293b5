// The decoder as a module. blocks/decode.h has its contract.
#pragma once

#include "sc/stage.h"

namespace mmalab::sc {

template <typename Word>
class DecoderArray : public Stage<Word> {
 public:
  sc_core::sc_in<CodeBus> codes_i{"codes_i"};

  DecoderArray(const sc_core::sc_module_name& module_name, const Node& node)
      : Stage<Word>(module_name, node), block_(std::get<Decoder>(node.block)) {
    this->sensitive << codes_i;
  }

  void add_probes(std::vector<Probe>& probes) const override {
    for (int i = 0; i < this->node().lanes; ++i) {
      probes.push_back({this->node().name, this->probe_lane(i), "code", Radix::kHex,
                        block_.format.bits(),
                        [this, i] { return Wide(codes_on(codes_i, this->node().lanes)[i]); }});
    }
    Stage<Word>::add_probes(probes);
  }

 private:
  void compute(std::vector<Term<Word>>& outputs) override {
    const std::vector<Code> codes = codes_on(codes_i, outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = decode<Word>(block_.format, codes[i], block_.flush);
    }
  }

  const Decoder& block_;
};

}  // namespace mmalab::sc
