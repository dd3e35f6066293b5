#include "model/engine/ref.h"

namespace mmalab {
namespace {

// `input(i)` is the term on node.inputs[i].
template <typename Word, typename Inputs>
void evaluate_node(const Node& node, const Inputs& input, const BlockInputs& ports,
                   Term<Word>* outputs) {
  const int lanes = node.lanes;
  if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
    for (int i = 0; i < lanes; ++i) {
      outputs[i] = decode<Word>(decoder->format, ports[decoder->port][i], decoder->flush);
    }
  } else if (const auto* multiplier = std::get_if<Multiplier>(&node.block)) {
    for (int i = 0; i < lanes; ++i) {
      outputs[i] = multiply(*multiplier, input(2 * i), input(2 * i + 1));
    }
  } else if (const auto* aligner = std::get_if<Aligner>(&node.block)) {
    const std::optional<int> common = max_exponent(*aligner, input);
    const bool reference = reference_sign(*aligner, input);
    for (int i = 0; i < lanes; ++i) {
      outputs[i] = align(*aligner, aligner->lanes[i], input(i), common, reference);
    }
  } else if (const auto* adder = std::get_if<Adder>(&node.block)) {
    outputs[0] = add<Word>(*adder, input);
  } else if (const auto* sum = std::get_if<RunningSum>(&node.block)) {
    outputs[0] = ports.running ? resume(*sum, sum->carried, narrowed<Word>(*ports.running))
                 : sum->start  ? resume(*sum, *sum->start, input(0))
                               : Term<Word>::zero(false);
  } else {
    const auto& rounder = std::get<Rounder>(node.block);
    for (int i = 0; i < lanes; ++i) {
      outputs[i] = round(rounder, input(i),
                         is_stochastic(rounder.mode) ? ports.random[rounder.first_random + i] : 0);
    }
  }
}

template <typename Word>
class RefModel : public BlockModel {
 public:
  explicit RefModel(const Netlist& netlist) : netlist_(netlist) {
    for (const Node& node : netlist.nodes) wires_.emplace_back(node.lanes);
    for (const Node& node : netlist.nodes) {
      auto& sources = sources_.emplace_back();
      for (const Tap tap : node.inputs) sources.push_back(&wires_[tap.node][tap.lane]);
    }
  }

  Code evaluate(const BlockInputs& inputs) override {
    for (std::size_t n = 0; n < wires_.size(); ++n) {
      const auto input = [sources = sources_[n].data()](std::size_t i) -> const Term<Word>& {
        return *sources[i];
      };
      evaluate_node(netlist_.nodes[n], input, inputs, wires_[n].data());
    }
    const Term<Word>& result = term_at(netlist_.result);
    if (result.kind != Kind::kNan) return encode(netlist_.encoder, result);
    const auto watched = [&](std::size_t i) -> const Term<Word>& {
      return term_at(netlist_.watched[i]);
    };
    return choose_nan(netlist_.encoder, watched, inputs[Port::kC][0]);
  }

  Term<Wide> carried() const override { return widened(term_at(netlist_.carried.value())); }

  std::vector<std::vector<Term<Word>>> take_wires() && { return std::move(wires_); }

 private:
  const Term<Word>& term_at(Tap tap) const { return wires_[tap.node][tap.lane]; }

  const Netlist& netlist_;
  std::vector<std::vector<Term<Word>>> wires_;
  std::vector<std::vector<const Term<Word>*>> sources_;
};

}  // namespace

std::unique_ptr<BlockModel> make_ref_model(const Netlist& netlist) {
  if (netlist.fits_machine_word()) return std::make_unique<RefModel<std::uint64_t>>(netlist);
  return std::make_unique<RefModel<Wide>>(netlist);
}

std::unique_ptr<ChainEngine> make_ref_engine(const Unit& unit) {
  return std::make_unique<ChainEngine>(unit, make_ref_model);
}

WireValues trace_block(const Netlist& netlist, const BlockInputs& inputs) {
  RefModel<Wide> model(netlist);
  model.evaluate(inputs);
  return std::move(model).take_wires();
}

}  // namespace mmalab
