// The general tier: any netlist that fits machine words, block by block, in 64-bit integer lanes.
#pragma once

#include "fast/tile.h"
#include "model/netlist/netlist.h"

namespace mmalab {

// One block of one row of a tile. Each port has kTileCols codes for each of its lanes, and each
// random input as many integers.
struct RowInputs {
  std::array<const Code*, kPorts> ports{};
  const std::uint64_t* random = nullptr;
  int cols = kTileCols;  // those that are of use
};

// Needs netlist.fits_machine_word(), and no running sum. It gives every NaN the same code. `d` has
// room for kTileCols codes, and may be c's port. `scratch` is for the wires; it grows as needed.
void interpret_words(const Netlist& netlist, const RowInputs& inputs,
                     AlignedVector<std::int64_t>& scratch, Code* d);

}  // namespace mmalab
