// The Verilated model as a SystemC module, with the ports of sc::Datapath.
#pragma once

#include <exception>

#include "rtl/engine.h"
#include "sc/bus.h"

namespace mmalab::rtl {

// It runs once for each event on its inputs. A pipeline's clock cycles pass inside that run.
class RtlModule : public sc_core::sc_module {
 public:
  sc_core::sc_vector<sc_core::sc_in<sc::CodeBus>> codes_i{"codes_i", kPorts};
  sc_core::sc_in<sc::CodeBus> random_i{"random_i"};
  sc_core::sc_out<Code> d_o{"d_o"};

  SC_HAS_PROCESS(RtlModule);

  RtlModule(const sc_core::sc_module_name& module_name, std::unique_ptr<RtlModel> model)
      : sc_module(module_name), model_(std::move(model)) {
    SC_METHOD(update);
    for (auto& port : codes_i) sensitive << port;
    sensitive << random_i;
    dont_initialize();
  }

  const RtlModel& model() const { return *model_; }
  // The kernel would rewrite an exception's message, so a failure waits here for the caller.
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void update() {
    for (int i = 0; i < kPorts; ++i) inputs_.ports[i] = codes_i[i].read().lanes;
    inputs_.random = random_i.read().lanes;
    try {
      d_o.write(model_->evaluate(inputs_));
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
  }

  std::unique_ptr<RtlModel> model_;
  BlockInputs inputs_;
  std::exception_ptr failure_;
};

}  // namespace mmalab::rtl
