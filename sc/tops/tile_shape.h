#pragma once

#include <algorithm>

#include "model/netlist/unit.h"
#include "support/counts.h"
#include "support/error.h"

namespace mmalab::sc {

// Of one instruction, D = C + A * B: A is m x k, B is k x n, and C and D are m x n.
//
// A, C and D are stored row by row, and B column by column, as in NVIDIA's `row.col`. Scales follow
// their operand, with one for each started run of the unit's scale lanes.
struct TileShape {
  int m = 1;
  int n = 1;
  int k = 1;

  // For each row of A, or each column of B.
  int scales(const Unit& unit) const { return unit.scale ? parts_in(k, unit.scale->lanes) : 0; }

  // Throws Error unless every side is from 1 to kLongestSide.
  const TileShape& checked() const {
    if (std::min({m, n, k}) < 1 || std::max({m, n, k}) > kLongestSide) {
      throw Error("a tile's m, n and k must be from 1 to ", kLongestSide, ", not ", m, ", ", n,
                  " and ", k);
    }
    return *this;
  }

  static constexpr int kLongestSide = 256;
};

}  // namespace mmalab::sc
