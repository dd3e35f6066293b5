// What the floating-point tiers do to a, b and their scales before any block runs, and which part
// of the netlist that stands for.
#pragma once

#include "fast/double_codes.h"
#include "model/netlist/netlist.h"

namespace mmalab {

struct OperandRules {
  WeightRange a;
  WeightRange b;
  WeightRange scale;
  bool folds_scales = false;  // each operand is multiplied by its scale beforehand
  // The node whose terms a strip holds: the port's decoder, or an exact conversion of all its
  // lanes. -1 for a port that the netlist lacks.
  std::array<int, kPorts> nodes{};
  std::array<bool, kPorts> flushes{};

  int node(Port port) const { return nodes[static_cast<int>(port)]; }
  // The lane, if the taps are one lane of these two ports, in either order.
  std::optional<int> lane_of_pair(Tap x, Tap y, Port first, Port second) const;
};

// Nothing if doubles do not hold the unit's codes.
std::optional<OperandRules> operand_rules(const Unit& unit, const Netlist& netlist);

}  // namespace mmalab
