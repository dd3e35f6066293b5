#include "rtl/cosim/cosim.h"

#include <deque>

#include "rtl/cosim/rtl_module.h"
#include "rtl/emit/verilog_text.h"
#include "sc/simulation.h"
#include "sc/testbench.h"

namespace mmalab::rtl {
namespace {

// The first field in which two unequal terms differ.
Divergence term_divergence(const Node& node, int lane, const Term<Wide>& sc_term,
                           const Term<Wide>& rtl_term) {
  const auto fields = [&](const Term<Wide>& term) {
    return std::array{concat(static_cast<int>(term.kind)), concat(term.negative ? 1 : 0),
                      concat(term.has_exponent ? 1 : 0), concat(term.exponent),
                      hex_text(term.significand, node.type.width())};
  };
  constexpr std::array kNames{"kind", "negative", "has_exponent", "exponent", "significand"};
  const auto sc_fields = fields(sc_term);
  const auto rtl_fields = fields(rtl_term);
  std::size_t i = 0;
  while (i + 1 < kNames.size() && sc_fields[i] == rtl_fields[i]) ++i;
  const sc::Probe probe{node.name, node.lanes == 1 ? -1 : lane, kNames[i]};
  return {0, node.name, probe.path(), sc_fields[i], rtl_fields[i]};
}

// The RTL, with a signal on each port, beside a datapath.
class RtlCompanion : public sc::Companion {
 public:
  RtlCompanion(const sc::Datapath& datapath, std::unique_ptr<RtlModel> model)
      : datapath_(datapath), module_(sc_core::sc_gen_unique_name("rtl"), std::move(model)) {
    for (int i = 0; i < kPorts; ++i) module_.codes_i[i](codes_[i]);
    module_.random_i(random_);
    module_.d_o(d_);
  }

  void drive(const BlockInputs& inputs) override {
    for (int i = 0; i < kPorts; ++i) codes_[i].write({inputs.ports[i]});
    random_.write({inputs.random});
  }

  Code d() const override {
    module_.rethrow_failure();
    return d_.read();
  }

  std::vector<sc::Probe> probes() const override {
    const std::vector<sc::Probe> sc_probes = datapath_.probes();
    std::vector<sc::Probe> all;
    auto next = sc_probes.begin();
    for (int node = 0; node < compared_nodes(); ++node) {
      while (next->block == nodes()[node].name) all.push_back(*next++);
      add_node_probes(all, node);
    }
    all.insert(all.end(), next, sc_probes.end());
    all.push_back(sc::flag_probe("rtl.encode", -1, "differs",
                                 [this] { return d() != datapath_.d_o.read(); }));
    all.push_back({"rtl.encode", -1, "d", sc::Radix::kHex, d_bits(), [this] { return Wide(d()); }});
    return all;
  }

  std::optional<Divergence> divergence() const {
    const Code rtl_d = d();
    for (int node = 0; node < compared_nodes(); ++node) {
      if (auto found = divergence_in(node)) return found;
    }
    const Code sc_d = datapath_.d_o.read();
    if (rtl_d == sc_d) return std::nullopt;
    return Divergence{0, "encode", "encode.d", hex_text(sc_d, d_bits()), hex_text(rtl_d, d_bits())};
  }

 private:
  const std::vector<Node>& nodes() const { return datapath_.netlist().nodes; }
  int d_bits() const { return datapath_.netlist().encoder.format.bits(); }
  int compared_nodes() const {
    return module_.model().shows_terms() ? static_cast<int>(nodes().size()) : 0;
  }

  std::optional<Divergence> divergence_in(int node) const {
    for (int lane = 0; lane < nodes()[node].lanes; ++lane) {
      const Term<Wide> sc_term = datapath_.term_at({node, lane});
      const Term<Wide> rtl_term = module_.model().term_at({node, lane});
      if (sc_term != rtl_term) return term_divergence(nodes()[node], lane, sc_term, rtl_term);
    }
    return std::nullopt;
  }

  void add_node_probes(std::vector<sc::Probe>& all, int index) const {
    const Node& node = nodes()[index];
    const std::string block = "rtl." + node.name;
    all.push_back(sc::flag_probe(block, -1, "differs",
                                 [this, index] { return divergence_in(index).has_value(); }));
    for (int lane = 0; lane < node.lanes; ++lane) {
      sc::add_term_probes(all, block, node.lanes == 1 ? -1 : lane, node.type, [this, index, lane] {
        return module_.model().term_at({index, lane});
      });
    }
  }

  const sc::Datapath& datapath_;
  // A buffer has an event for every write, so the RTL runs for a repeated vector too.
  std::array<sc_core::sc_buffer<sc::CodeBus>, kPorts> codes_;
  sc_core::sc_buffer<sc::CodeBus> random_;
  sc_core::sc_signal<Code> d_;
  RtlModule module_;
};

class LockStepModel : public BlockModel {
 public:
  LockStepModel(const Netlist& netlist, std::unique_ptr<RtlModel> model,
                std::optional<Divergence>& latest)
      : latest_(latest) {
    const sc::Simulation::Scope scope(simulation_);
    testbench_ = std::make_unique<sc::Testbench>("testbench", netlist);
    companion_ = std::make_unique<RtlCompanion>(testbench_->datapath(), std::move(model));
  }

  ~LockStepModel() override {
    const sc::Simulation::Scope scope(simulation_);
    companion_.reset();
    testbench_.reset();
  }

  Code evaluate(const BlockInputs& inputs) override {
    const sc::Simulation::Scope scope(simulation_);
    testbench_->drive(inputs);
    companion_->drive(inputs);
    sc_core::sc_start(sc_core::sc_time::from_value(1));
    latest_ = companion_->divergence();
    return companion_->d();
  }

 private:
  std::optional<Divergence>& latest_;
  sc::Simulation simulation_;
  std::unique_ptr<sc::Testbench> testbench_;
  std::unique_ptr<RtlCompanion> companion_;
};

class CosimEngine : public CrossCheckingEngine {
 public:
  CosimEngine(const Unit& unit, const Implementation& implementation)
      : make_model_(implementation), chain_(unit, [this](const Netlist& netlist) {
          return std::make_unique<LockStepModel>(netlist, make_model_(netlist), latest_);
        }) {}

  void evaluate(std::span<const Dot> dots, std::span<Code> d) override {
    for (std::size_t i = 0; i < dots.size(); ++i) {
      std::optional<Divergence>& first = found_.emplace_back();
      d[i] =
          chain_.run(dots[i], [&](const BlockSpan& span, const Netlist&, const BlockInputs&, Code) {
            if (first || !latest_) return;
            latest_->step = span.index;
            first = latest_;
          });
    }
  }

  std::optional<Divergence> take_divergence() override {
    std::optional<Divergence> oldest = std::move(found_.front());
    found_.pop_front();
    return oldest;
  }

 private:
  RtlModelFactory make_model_;
  std::optional<Divergence> latest_;
  std::deque<std::optional<Divergence>> found_;
  ChainEngine chain_;
};

}  // namespace

std::unique_ptr<CrossCheckingEngine> make_cosim_engine(const Unit& unit,
                                                       const Implementation& implementation) {
  return std::make_unique<CosimEngine>(unit, implementation);
}

sc::CompanionFactory rtl_companions(const Implementation& implementation) {
  return [make_model = RtlModelFactory(implementation)](const sc::Datapath& datapath) mutable {
    return std::make_unique<RtlCompanion>(datapath, make_model(datapath.netlist()));
  };
}

}  // namespace mmalab::rtl
