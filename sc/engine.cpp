#include "sc/engine.h"

#include "sc/simulation.h"
#include "sc/tops/unit_bench.h"

namespace mmalab {
namespace {

class SystemCModel : public BlockModel {
 public:
  explicit SystemCModel(const Netlist& netlist) {
    const sc::Simulation::Scope scope(simulation_);
    bench_ = std::make_unique<sc::UnitBench>("bench", netlist);
  }

  ~SystemCModel() override {
    const sc::Simulation::Scope scope(simulation_);
    bench_.reset();
  }

  Code evaluate(const BlockInputs& inputs) override {
    const sc::Simulation::Scope scope(simulation_);
    bench_->drive(inputs);
    // Any step of time lets every delta cycle run first.
    sc_core::sc_start(sc_core::sc_time::from_value(1));
    return bench_->outputs().d();
  }

  Term<Wide> carried() const override { return bench_->outputs().carried(); }

 private:
  sc::Simulation simulation_;
  std::unique_ptr<sc::UnitBench> bench_;
};

}  // namespace

std::unique_ptr<ChainEngine> make_sc_engine(const Unit& unit) {
  return std::make_unique<ChainEngine>(
      unit, [](const Netlist& netlist) { return std::make_unique<SystemCModel>(netlist); });
}

}  // namespace mmalab
