// Engines that run two models in lock-step, and can say where the two part.
#pragma once

#include <optional>
#include <string>

#include "model/engine/engine.h"

namespace mmalab {

// The first signal, in the netlist's order, on which the SystemC model and the RTL differ.
struct Divergence {
  std::size_t step = 0;  // which block of N products, from 0
  std::string block;
  std::string signal;  // as a waveform names it
  std::string sc;
  std::string rtl;
};

class CrossCheckingEngine : public Engine {
 public:
  // What was found for the oldest evaluated dot that has not been asked about.
  virtual std::optional<Divergence> take_divergence() = 0;
};

}  // namespace mmalab
