#pragma once

#include <memory>
#include <systemc>

namespace mmalab::sc {

// A SystemC kernel of its own. The standard allows one elaboration in a process, and a replay needs
// one for each set, so this swaps the reference kernel's current context. That is process-wide:
// all simulations must run on one thread.
class Simulation {
 public:
  Simulation();
  ~Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // While one exists, SystemC's calls go to this kernel. Modules and signals must be made, driven
  // and destroyed under one.
  class Scope {
   public:
    explicit Scope(const Simulation& simulation) : Scope(simulation.context_.get()) {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    friend class Simulation;
    explicit Scope(sc_core::sc_simcontext* context);

    sc_core::sc_simcontext* outer_current_;
    sc_core::sc_simcontext* outer_default_;
  };

 private:
  std::unique_ptr<sc_core::sc_simcontext> context_;
};

}  // namespace mmalab::sc
