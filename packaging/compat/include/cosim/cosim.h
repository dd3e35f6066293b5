// 0.1.0's path of rtl/cosim/cosim.h, with the RTL as a Companion.
#pragma once

#include "replay/cross_check.h"
#include "rtl/cosim/cosim.h"
#include "rtl/engine.h"
#include "sc/waves.h"

namespace mmalab::rtl {

class RtlCompanion : public sc::Companion {
 public:
  RtlCompanion(const sc::Datapath& datapath, std::unique_ptr<RtlModel> model)
      : datapath_(datapath), model_(std::move(model)) {}

  // The kernel would rewrite an exception's message, so a failure waits for d().
  void drive(const BlockInputs& inputs) override {
    try {
      d_ = model_->evaluate(inputs);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
  }

  Code d() const override {
    if (failure_) std::rethrow_exception(failure_);
    return d_;
  }

  std::vector<sc::Probe> probes() const override {
    std::vector<sc::Probe> all = datapath_.probes();
    const Netlist& netlist = datapath_.netlist();
    for (int n = 0; model_->shows_terms() && n < std::ssize(netlist.nodes); ++n) {
      if (!model_->shows(n)) continue;
      const Node& node = netlist.nodes[n];
      all.push_back(sc::flag_probe("rtl." + node.name, -1, "differs", [this, n, &node] {
        for (int lane = 0; lane < node.lanes; ++lane) {
          if (datapath_.term_at({n, lane}) != model_->term_at({n, lane})) return true;
        }
        return false;
      }));
      for (int lane = 0; lane < node.lanes; ++lane) {
        sc::add_term_probes(all, "rtl." + node.name, node.lanes == 1 ? -1 : lane, node.type,
                            [this, n, lane] {
                              return model_->term_at({n, lane});
                            });
      }
    }
    all.push_back(sc::flag_probe("rtl.encode", -1, "differs",
                                 [this] { return d() != datapath_.d_o.read(); }));
    all.push_back({"rtl.encode", -1, "d", sc::Radix::kHex, netlist.encoder.format.bits(),
                   [this] { return Wide(d()); }});
    return all;
  }

 private:
  const sc::Datapath& datapath_;
  std::unique_ptr<RtlModel> model_;
  Code d_ = 0;
  std::exception_ptr failure_;
};

inline sc::CompanionFactory rtl_companions(const Implementation& implementation) {
  return [make_model = RtlModelFactory(implementation)](const sc::Datapath& datapath) mutable {
    return std::make_unique<RtlCompanion>(datapath, make_model(datapath.netlist()));
  };
}

}  // namespace mmalab::rtl
