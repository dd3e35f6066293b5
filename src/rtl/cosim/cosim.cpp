#include "rtl/cosim/cosim.h"

#include <deque>

#include "rtl/cosim/verilated_unit.h"
#include "rtl/emit/verilog_text.h"
#include "sc/simulation.h"
#include "sc/tops/unit_bench.h"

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
  const sc::WaveSignal signal{node.name, node.lanes == 1 ? -1 : lane, kNames[i]};
  return {0, node.name, signal.path(), sc_fields[i], rtl_fields[i]};
}

// The RTL on a bench, beside the SystemC unit.
class RtlOnBench : public sc::SecondModel {
 public:
  RtlOnBench(sc::UnitBench& bench, std::unique_ptr<RtlModel> model)
      : bench_(bench),
        module_(sc_core::sc_gen_unique_name("rtl"), bench.unit().netlist(), std::move(model)),
        outputs_(bench.connect(module_)) {}

  Code d() const override {
    module_.rethrow_failure();
    return outputs_.d();
  }
  Term<Wide> carried() const override { return outputs_.carried(); }

  std::vector<sc::WaveSignal> signals_beside(const std::string& block) const override {
    const auto node = std::ranges::find(nodes(), block, &Node::name);
    if (node == nodes().end()) return result_signals();
    const int index = static_cast<int>(node - nodes().begin());
    if (!model().shows(index)) return {};
    return node_signals(index);
  }
  int moments() const override { return model().moments(); }
  void show_moment(int moment) override { moment_ = moment; }

  std::optional<Divergence> divergence() const {
    const Code rtl_d = d();
    for (int node = 0; node < std::ssize(nodes()); ++node) {
      if (auto found = divergence_in(node)) return found;
    }
    const Code sc_d = bench_.outputs().d();
    if (rtl_d == sc_d) return std::nullopt;
    return Divergence{0, "encode", "encode.d", hex_text(sc_d, d_bits()), hex_text(rtl_d, d_bits())};
  }

 private:
  const RtlModel& model() const { return module_.model(); }
  const std::vector<Node>& nodes() const { return bench_.unit().netlist().nodes; }
  int d_bits() const { return module_.d_o.width(); }

  std::optional<Divergence> divergence_in(int node) const {
    for (int lane = 0; model().shows(node) && lane < nodes()[node].lanes; ++lane) {
      const Term<Wide> sc_term = to_term(bench_.unit().term({node, lane}).read());
      const Term<Wide> rtl_term = model().term_at({node, lane});
      if (sc_term != rtl_term) return term_divergence(nodes()[node], lane, sc_term, rtl_term);
    }
    return std::nullopt;
  }

  std::vector<sc::WaveSignal> node_signals(int index) const {
    const Node& node = nodes()[index];
    std::vector<sc::WaveSignal> signals{sc::flag_signal(
        node.name, -1, "differs", [this, index] { return divergence_in(index).has_value(); })};
    for (int lane = 0; lane < node.lanes; ++lane) {
      sc::add_term_signals(signals, node.name, node.lanes == 1 ? -1 : lane, node.type,
                           [this, index, lane] {
                             return model().term_at({index, lane});
                           });
    }
    for (sc::WaveSignal& signal : signals) signal.block.insert(0, "rtl.");
    return signals;
  }

  std::vector<sc::WaveSignal> result_signals() const {
    std::vector<sc::WaveSignal> signals{
        sc::flag_signal("rtl.encode", -1, "differs",
                        [this] { return d() != bench_.outputs().d(); }),
        {"rtl.encode", -1, "d", sc::Radix::kHex, d_bits(), [this] { return Wide(d()); }}};
    const std::vector<InnerSignal>& inner = model().inner_signals();
    for (std::size_t i = 0; i < inner.size(); ++i) {
      const std::string& name = inner[i].name;
      signals.push_back({"rtl." + model().top(), -1, name,
                         inner[i].bits == 1 ? sc::Radix::kBits : sc::Radix::kHex, inner[i].bits,
                         [this, i] { return model().inner_value(i, moment_); },
                         name.find('.') != std::string::npos});
    }
    return signals;
  }

  const sc::UnitBench& bench_;
  VerilatedUnit module_;
  const sc::UnitBench::Outputs& outputs_;
  int moment_ = 0;
};

class LockStepModel : public BlockModel {
 public:
  LockStepModel(const Netlist& netlist, std::unique_ptr<RtlModel> model,
                std::optional<Divergence>& latest)
      : latest_(latest) {
    const sc::Simulation::Scope scope(simulation_);
    bench_ = std::make_unique<sc::UnitBench>("bench", netlist);
    rtl_ = std::make_unique<RtlOnBench>(*bench_, std::move(model));
  }

  ~LockStepModel() override {
    const sc::Simulation::Scope scope(simulation_);
    rtl_.reset();
    bench_.reset();
  }

  Code evaluate(const BlockInputs& inputs) override {
    const sc::Simulation::Scope scope(simulation_);
    bench_->drive(inputs);
    sc_core::sc_start(sc_core::sc_time::from_value(1));
    latest_ = rtl_->divergence();
    return rtl_->d();
  }

  Term<Wide> carried() const override { return rtl_->carried(); }

 private:
  std::optional<Divergence>& latest_;
  sc::Simulation simulation_;
  std::unique_ptr<sc::UnitBench> bench_;
  std::unique_ptr<RtlOnBench> rtl_;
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

sc::SecondModelFactory rtl_beside(const Implementation& implementation) {
  return [make_model = RtlModelFactory(implementation)](sc::UnitBench& bench) mutable {
    std::unique_ptr<RtlModel> model = make_model(bench.unit().netlist());
    model->record_inner_signals();
    return std::make_unique<RtlOnBench>(bench, std::move(model));
  };
}

}  // namespace mmalab::rtl
