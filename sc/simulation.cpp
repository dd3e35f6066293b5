#include "sc/simulation.h"

#include <cstdlib>

// The SystemC library refers to this symbol even in a program that has its own main and never
// calls it. It is weak so that a user's own sc_main wins.
__attribute__((weak, visibility("default"))) int sc_main(int /*argc*/, char* /*argv*/[]) {
  return EXIT_FAILURE;
}

namespace mmalab::sc {

Simulation::Simulation() : context_(std::make_unique<sc_core::sc_simcontext>()) {}

Simulation::~Simulation() {
  const Scope scope(*this);
  context_.reset();
}

Simulation::Scope::Scope(sc_core::sc_simcontext* context)
    : outer_current_(sc_core::sc_curr_simcontext),
      outer_default_(sc_core::sc_default_global_context) {
  sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context;
}

Simulation::Scope::~Scope() {
  sc_core::sc_curr_simcontext = outer_current_;
  sc_core::sc_default_global_context = outer_default_;
}

}  // namespace mmalab::sc
