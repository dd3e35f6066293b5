// 0.1.0's way to call sc/waves/waves.h.
#pragma once

#include <filesystem>
#include <set>

#include "engine/chain.h"
#include "sc/probe.h"
#include "sc/testbench.h"
#include "sc/waves/waves.h"

namespace mmalab::sc {

// A second model of a datapath's netlist, in the same kernel. Its d is the one that counts.
class Companion {
 public:
  virtual ~Companion() = default;

  virtual void drive(const BlockInputs& inputs) = 0;
  virtual Code d() const = 0;
  // Its own, among the datapath's.
  virtual std::vector<Probe> probes() const = 0;
};
using CompanionFactory = std::function<std::unique_ptr<Companion>(const Datapath&)>;

// A companion, with the datapath that it expects, on today's bench.
class CompanionOnBench : public sc_core::sc_module, public UnitPorts, public SecondModel {
 public:
  using SC_CURRENT_USER_MODULE = CompanionOnBench;

  CompanionOnBench(const sc_core::sc_module_name& module_name, const Netlist& netlist,
                   const CompanionFactory& make_companion)
      : sc_module(module_name),
        UnitPorts(PortLanes(netlist)),
        testbench_("testbench", netlist),
        companion_(make_companion(testbench_.datapath())) {
    if (netlist.carried) throw Error("a Companion cannot follow a running sum");
    SC_METHOD(drive);
    sensitive << a_i;
    dont_initialize();
  }

  Code d() const override { return companion_->d(); }
  Term<Wide> carried() const override { return {}; }
  std::vector<Probe> signals_beside(const std::string& block) const override {
    if (block != "encode") return {};
    std::set<std::string> known;
    for (const Probe& probe : testbench_.datapath().probes()) known.insert(probe.path());
    std::vector<Probe> own = companion_->probes();
    std::erase_if(own, [&](const Probe& probe) { return known.contains(probe.path()); });
    return own;
  }
  int moments() const override { return 1; }
  void show_moment(int /*moment*/) override {}

 private:
  void drive() {
    const BlockInputs inputs = read_inputs(testbench_.datapath().netlist());
    testbench_.drive(inputs);
    companion_->drive(inputs);
  }

  Testbench testbench_;
  std::unique_ptr<Companion> companion_;
};

inline std::filesystem::path write_waves(const std::filesystem::path& stem, const Unit& unit,
                                         std::span<const WaveVector> vectors,
                                         const CompanionFactory& make_companion = nullptr) {
  WaveOptions options;
  if (make_companion) {
    options.make_second_model = [&](UnitBench& bench) {
      auto model = std::make_unique<CompanionOnBench>(sc_core::sc_gen_unique_name("companion"),
                                                      bench.unit().netlist(), make_companion);
      bench.connect(*model);
      return model;
    };
  }
  return record_waves(stem, unit, vectors, options);
}

}  // namespace mmalab::sc
