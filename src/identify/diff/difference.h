// Finds a vector on which two units with the same formats give different bits.
#pragma once

#include "identify/diff/shrink.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {

struct DifferenceSearch {
  std::uint64_t seed = 1;
  std::uint64_t count = 0;  // most vectors to try; they are aimed at the two units in turn
  StimulusKind kind = StimulusKind::kHard;
  bool goes_deep = false;  // some vectors reach well beyond each unit's k and N
};

// A shrunk vector at position 0. Finding none is evidence, and not proof, that there is none.
// `largest_depth` is raised to the K of each vector tried.
std::optional<Dot> find_difference(const Unit& x, const Unit& y, const DifferenceSearch& search,
                                   std::size_t* largest_depth = nullptr);

// The same for any property. `prepare` may change each vector before it is tried.
std::optional<Dot> find_vector(const Unit& x, const Unit& y, const DifferenceSearch& search,
                               const std::function<void(Dot&)>& prepare, const BatchTest& test);

// `dot` must tell the two apart, and so does the result.
Dot shrink_difference(const Unit& x, const Unit& y, const Dot& dot);

}  // namespace mmalab
