// The places at which a netlist loses bits, which hard vectors aim at.
#pragma once

#include "model/netlist/netlist.h"

namespace mmalab {

struct Landmarks {
  // A window that ends at a fixed place once all its terms are small: at 2^(level - reach).
  struct Floor {
    int level = 0;
    int reach = 0;

    bool operator==(const Floor&) const = default;
  };

  // How many bits below the largest term a step stops keeping them: where products are aligned,
  // and in later steps. Exact steps, and those that only round to the result's format, have none.
  std::vector<int> first_windows;
  std::vector<int> later_windows;
  std::optional<int> window_under_c;  // where that is not as under a product
  std::optional<int> inner_bits;      // of a rounding to nearest that is finer than the result's
  std::vector<Floor> floors;
  std::vector<int> flush_levels;   // the exponents below which a rounder flushes
  std::optional<int> result_bits;  // fraction bits, unless the result is in fixed point
  bool rounds_to_nearest = false;  // some step that rounds to the result's precision, or below it
  bool rounds_otherwise = false;
};

Landmarks landmarks_of(const Netlist& netlist);

}  // namespace mmalab
