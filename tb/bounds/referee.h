// Judges vectors against a bound. It sums their exact values apart from the search for witnesses.
#pragma once

#include "bounds/witness.h"

namespace mmalab {

struct Tally {
  std::size_t hard = 0;     // vectors of the stimulus that the bound spoke of
  std::size_t climbed = 0;  // and of the search
  double worst = 0;         // error over bound
};

class Referee {
 public:
  // Throws Error if there is no bound.
  explicit Referee(BoundQuestion question);

  // The error over its bound; nothing for a vector that the bound does not speak of.
  std::optional<double> used_by(const Dot& dot) const;
  // `count` hard vectors, then both witnesses, then a climb from the worst of these.
  Tally search(std::uint64_t seed, std::size_t count) const;

  // Puts one part of the bound just below what its witness attains.
  void weaken(BoundPart part);

 private:
  std::optional<double> used_exactly(const Dot& dot, Code d) const;
  const Format& result_format() const;

  BoundQuestion question_;
  ErrorBound bound_;
  Real relative_;
  Real absolute_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace mmalab
