#include "sc/datapath.h"

#include "sc/add.h"
#include "sc/align.h"
#include "sc/decode.h"
#include "sc/encode.h"
#include "sc/multiply.h"
#include "sc/round.h"

namespace mmalab::sc {
namespace {

template <typename Word>
class DatapathOf : public Datapath {
 public:
  DatapathOf(const sc_core::sc_module_name& module_name, const Netlist& description)
      : Datapath(module_name, description),
        encoder_("encode", netlist().encoder, netlist().result.lane) {
    std::vector<int> depths;
    for (const Node& node : netlist().nodes) {
      const TermBus<Word> zeros{std::vector<Term<Word>>(node.lanes)};
      wires_.push_back(std::make_unique<Wire>((node.name + "_terms").c_str(), zeros));
      Stage<Word>& stage = *stages_.emplace_back(make_stage(node));
      stage.terms_o(*wires_.back());
      int deepest = 0;
      for (const int source : stage.sources()) deepest = std::max(deepest, depths[source]);
      std::vector<int> slack;
      for (const int source : stage.sources()) {
        stage.terms_i[slack.size()](*wires_[source]);
        slack.push_back(deepest - depths[source]);
      }
      stage.set_slack(std::move(slack));
      depths.push_back(deepest + 1);
    }
    encoder_.terms_i(*wires_[netlist().result.node]);
    encoder_.d_o(d_o);
  }

  Term<Wide> term_at(Tap tap) const override {
    return widened(wires_[tap.node]->read().lanes[tap.lane]);
  }

  std::vector<Probe> probes() const override {
    std::vector<Probe> all;
    for (const auto& stage : stages_) stage->add_probes(all);
    all.push_back({"encode", -1, "d", Radix::kHex, netlist().encoder.format.bits(),
                   [this] { return Wide(d_o.read()); }});
    return all;
  }

 private:
  using Wire = sc_core::sc_signal<TermBus<Word>>;

  std::unique_ptr<Stage<Word>> make_stage(const Node& node) {
    const char* stage_name = node.name.c_str();
    if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
      auto stage = std::make_unique<DecoderArray<Word>>(stage_name, node);
      stage->codes_i(codes_i(decoder->port));
      return stage;
    }
    if (std::holds_alternative<Multiplier>(node.block)) {
      return std::make_unique<MultiplierArray<Word>>(stage_name, node);
    }
    if (std::holds_alternative<Aligner>(node.block)) {
      return std::make_unique<AlignmentShifter<Word>>(stage_name, node);
    }
    if (std::holds_alternative<Adder>(node.block)) {
      return std::make_unique<AdderTree<Word>>(stage_name, node);
    }
    auto stage = std::make_unique<RounderArray<Word>>(stage_name, node);
    stage->random_i(random_i);
    return stage;
  }

  std::vector<std::unique_ptr<Wire>> wires_;
  std::vector<std::unique_ptr<Stage<Word>>> stages_;
  ResultEncoder<Word> encoder_;
};

}  // namespace

CodeBus Datapath::idle_bus(Port port) const {
  const Node* decoder = netlist_.decoder_of(port);
  return {std::vector<Code>(decoder != nullptr ? decoder->lanes : 0)};
}

std::unique_ptr<Datapath> make_datapath(const char* name, const Netlist& netlist) {
  if (netlist.fits_machine_word())
    return std::make_unique<DatapathOf<std::uint64_t>>(name, netlist);
  return std::make_unique<DatapathOf<Wide>>(name, netlist);
}

}  // namespace mmalab::sc
