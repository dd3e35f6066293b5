// The units that a search tries.
#pragma once

#include "model/designs/select.h"

namespace mmalab {

// Units with equal knobs are one datapath, whatever GPUs they are in.
struct SharedDatapath {
  std::vector<NamedUnit> units;
  const Design* design = nullptr;  // of the first
  int rarity = 0;

  const Unit& unit() const { return units.front().unit; }
};

// Those that fit the query, which may leave any field open. Units with block scales are among them
// only if `has_scales`. The designs outlive the result.
// Throws Error if the query's settings suit no unit.
std::vector<SharedDatapath> datapaths_for(const std::vector<Design>& designs,
                                          const UnitQuery& query, bool has_scales);

// The same datapaths under NVIDIA's instructions of half the depth, where that changes them.
std::vector<SharedDatapath> shallower_datapaths(const std::vector<SharedDatapath>& datapaths);

// A GPU's ordinary multiply-add, and no matrix unit.
bool is_plain_core(const NamedUnit& named);
// Whether NVIDIA's libraries could run on it: one of its GPUs, or a user's own design.
bool may_be_nvidia(const NamedUnit& named);

}  // namespace mmalab
