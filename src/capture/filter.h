// Stimulus in, vectors with the device's d out.
#pragma once

#include "capture/device.h"

namespace mmalab::capture {

// As in `mmalab eval`: `instr` replaces each header's, and the formats only choose among the sets.
struct FilterOptions {
  std::string input = "-";
  std::string output = "-";
  std::string instr;
  std::string inputs;  // FMT or FMT,FMT
  std::string acc;
  std::string scale;
};

// Throws Error for bad input, for no vectors at all, and for a set that the device cannot run.
void run_filter(Backend& device, const FilterOptions& options);

}  // namespace mmalab::capture
