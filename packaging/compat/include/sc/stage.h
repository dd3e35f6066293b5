// What the modules of all blocks share: term inputs, one output bus, and one combinational process.
#pragma once

#include <algorithm>

#include "netlist/netlist.h"
#include "sc/bus.h"
#include "sc/probe.h"

namespace mmalab::sc {

// There is no clock: a stage runs when an input changes, and takes one delta cycle.
template <typename Word>
class Stage : public sc_core::sc_module {
 public:
  // One port for each node that this one reads, in the order of sources().
  sc_core::sc_vector<sc_core::sc_in<TermBus<Word>>> terms_i{"terms_i"};
  sc_core::sc_out<TermBus<Word>> terms_o{"terms_o"};

  const std::vector<int>& sources() const { return sources_; }

  // Tells the stage how many delta cycles each port's bus comes before the last one. It then waits
  // for that one, which spares it and all later stages a run on half-changed inputs.
  void set_slack(std::vector<int> slack_of_port) { slack_of_port_ = std::move(slack_of_port); }

  virtual void add_probes(std::vector<Probe>& probes) const {
    for (int lane = 0; lane < node_.lanes; ++lane) {
      add_term_probes(probes, node_.name, probe_lane(lane), node_.type,
                      [this, lane] { return widened(terms_o.read().lanes[lane]); });
    }
  }

 protected:
  SC_HAS_PROCESS(Stage);

  // The node outlives the module. A derived constructor may add to `sensitive`.
  Stage(const sc_core::sc_module_name& module_name, const Node& node)
      : sc_module(module_name), node_(node) {
    for (const Tap tap : node.inputs) {
      const auto found = std::find(sources_.begin(), sources_.end(), tap.node);
      port_of_input_.push_back(static_cast<std::size_t>(found - sources_.begin()));
      if (found == sources_.end()) sources_.push_back(tap.node);
    }
    terms_i.init(sources_.size());
    outputs_.lanes.resize(node.lanes);
    SC_METHOD(update);
    for (auto& port : terms_i) sensitive << port;
  }

  virtual void compute(std::vector<Term<Word>>& outputs) = 0;

  const Node& node() const { return node_; }
  int probe_lane(int lane) const { return node_.lanes == 1 ? -1 : lane; }
  const Term<Word>& input(std::size_t i) const {
    static const Term<Word> zero{};
    const auto& port = terms_i[port_of_input_[i]];
    const auto& terms = port.read().lanes;
    if (terms.empty()) return zero;
    if (std::ssize(terms) <= node_.inputs[i].lane) report_error(port, "has too few lanes");
    return terms.at(node_.inputs[i].lane);
  }
  auto inputs() const {
    return [this](std::size_t i) -> const Term<Word>& { return input(i); };
  }

 private:
  bool waits_for_later_input() {
    if (deltas_to_wait_ > 0) return --deltas_to_wait_ > 0;
    for (std::size_t i = 0; i < slack_of_port_.size(); ++i) {
      if (terms_i[i].event()) deltas_to_wait_ = std::max(deltas_to_wait_, slack_of_port_[i]);
    }
    return deltas_to_wait_ > 0;
  }

  void update() {
    if (waits_for_later_input()) return next_trigger(sc_core::SC_ZERO_TIME);
    compute(outputs_.lanes);
    terms_o.write(outputs_);
  }

  const Node& node_;
  std::vector<int> sources_;
  std::vector<std::size_t> port_of_input_;
  std::vector<int> slack_of_port_;
  int deltas_to_wait_ = 0;
  TermBus<Word> outputs_;
};

}  // namespace mmalab::sc
