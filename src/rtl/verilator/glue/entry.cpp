// The C interface of a Verilated harness, compiled on the user's machine. See verilated_model.h.
#include "Vharness.h"

namespace {

struct Simulation {
  VerilatedContext context;
  std::unique_ptr<Vharness> top;
  std::string failure;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* mmalab_open(uint64_t** inputs, const uint64_t** outputs) {
  auto* simulation = new Simulation;
  simulation->context.threads(1);
  simulation->top = std::make_unique<Vharness>(&simulation->context);
  *inputs = &simulation->top->inputs_i[0];
  *outputs = &simulation->top->outputs_o[0];
  return simulation;
}

// Returns why the model stopped, or null.
const char* mmalab_evaluate(void* handle) {
  auto* simulation = static_cast<Simulation*>(handle);
  try {
    Verilated::threadContextp(&simulation->context);
    simulation->top->eval();
    return nullptr;
  } catch (const std::exception& error) {
    simulation->failure = error.what();
    return simulation->failure.c_str();
  }
}

void mmalab_close(void* handle) {
  auto* simulation = static_cast<Simulation*>(handle);
  Verilated::threadContextp(&simulation->context);
  delete simulation;
}
}
#pragma GCC visibility pop
