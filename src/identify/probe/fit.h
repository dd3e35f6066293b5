// Searches for a design that gives every observed d.
#pragma once

#include "identify/probe/scoreboard.h"

namespace mmalab {

struct FitOptions {
  std::uint64_t seed = 1;
  std::uint64_t most_work = 0;  // see Scoreboard
  std::optional<Unit> start;    // the design to try to mend first
  bool persists = true;         // goes on when the climb from each shape is stuck
};

// The design with the fewest mismatches that was found. If it has none, its wiring is the simplest
// and its knobs are the defaults wherever the observations allow.
Scored fit_design(const Givens& givens, const Observations& observations,
                  const FitOptions& options);

// One climb from `start` that leaves the knob `held`, if any, as it is there. Adds to `work`.
Scored climb_from(const Givens& givens, const Observations& observations, const Unit& start,
                  const Knob* held, std::uint64_t seed, std::uint64_t& work);

}  // namespace mmalab
