// How strong a pass is: what other GPUs' units give for the same operands and schedule.
#pragma once

#include "matrix/verify/candidates.h"

namespace mmalab {

struct RivalVerdict {
  std::vector<NamedUnit> units;  // that all have the same knobs
  std::size_t compared = 0;      // of a large product, some of the elements that were checked
  std::size_t differing = 0;     // from the claim
};

// The match's product on another unit.
struct Rerun {
  double cost_of_element = 0;  // in products
  // Only those elements need be right, or all if there are none. Throws Error if the unit does not
  // suit.
  std::function<Product(const Unit&, std::span<const std::size_t>)> on;
  double cost_of_lone_element = 32;  // in elements of a whole product
};

// Every built-in datapath with the match's formats, its own included, the nearest first. An
// emulated product needs `rerun`.
std::vector<RivalVerdict> rivals_of(const Candidate& match, const Array& claimed,
                                    const CheckOptions& options, Rerun rerun = {});

}  // namespace mmalab
