// The nearest wrong models of a unit, which a good set of vectors tells from it.
#pragma once

#include "model/netlist/knobs.h"

namespace mmalab {

// Whether expand() takes the unit, on the first block and on later ones.
bool is_buildable(const Unit& unit);

// The unit with one knob or BLOCK.PARAMETER set, which may leave it unbuildable. Throws Error for a
// bad value.
Unit with_knob(Unit unit, std::string_view knob, std::string_view value);

struct KnobChange {
  std::string group;  // such as "N doubled", the same for every unit; empty without a Knob::topic
  Setting setting;
  Unit unit;
};

// Each knob, and each parameter of a graph, at each of its neighbouring values, where that has an
// effect and can be built. Some may still be the same function as `unit`, as when the formats
// cannot reach a floor.
std::vector<KnobChange> neighbours_of(const Unit& unit);

// Those that `coverage` counts: N halved and doubled, F and the floor off by one, each other
// deterministic rounding, and each kind of flushing switched. In a graph, also each
// width, offset and limit that a block states off by one, and its rules switched.
std::vector<KnobChange> one_knob_changes(const Unit& unit);

}  // namespace mmalab
