// Runs programs and kernels on the doubles of one tile.
#pragma once

#include "fast/double_program.h"
#include "fast/tile.h"

namespace mmalab {

// One block's place in a strip.
struct DoubleOperand {
  const double* values = nullptr;
  const double* weights = nullptr;
  std::ptrdiff_t scales = 0;  // the offset of the block's scales from either
};

// One block of some rows of a tile.
struct DoubleTile {
  DoubleOperand a;  // at the first of the rows
  DoubleOperand b;
  int rows = 0;
  // One row, in which each column has an a of its own, so that A's strip is as wide as B's.
  bool paired = false;
  double* wires = nullptr;         // at the first of the rows; see wire_values()
  const double* random = nullptr;  // kTileSize integers for each random input

  int a_width() const { return paired ? kTileCols : kTileRows; }
  double* wire_values(int wire) const { return wires + 2 * kTileSize * wire; }
  double* wire_weights(int wire) const { return wire_values(wire) + kTileSize; }
};

using RunDoubleSteps = void (*)(const DoubleProgram& program, const DoubleTile& tile);
// Null on a target without the floating-point tiers.
RunDoubleSteps double_steps();

}  // namespace mmalab
