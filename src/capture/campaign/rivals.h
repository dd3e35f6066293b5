// A vector is telling if the device's result rules out a design one knob away from the model.
#pragma once

#include "model/netlist/unit.h"

namespace mmalab::capture {

struct Rival {
  std::string change;  // KEY=VALUE
  Unit unit;
};

// Those that can be built. Some may be the same function as `unit`, as when the formats cannot
// reach a floor.
std::vector<Rival> rivals_of(const Unit& unit);

}  // namespace mmalab::capture
