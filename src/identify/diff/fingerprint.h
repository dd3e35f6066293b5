// A short list of vectors that tells many units apart.
#pragma once

#include <map>
#include <utility>

#include "identify/diff/difference.h"

namespace mmalab {

// Two places in a list of units.
using UnitPair = std::pair<std::size_t, std::size_t>;

struct Fingerprint {
  std::vector<Dot> dots;
  std::vector<UnitPair> left;  // the pairs that no vector was found for
  std::uint64_t tried = 0;     // vectors spent on each of those whose knobs are not the same
  std::map<UnitPair, std::size_t> largest_depth;  // the largest K among those vectors
};

// Chooses greedily: each vector splits as many of the remaining `pairs` as any that was seen. The
// units of the pairs have the same formats; the others are not read.
Fingerprint find_fingerprint(std::span<const Unit> units, std::vector<UnitPair> pairs,
                             const DifferenceSearch& search);

}  // namespace mmalab
