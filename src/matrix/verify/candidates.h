// The units, input roundings and schedules that could have given a claimed D.
#pragma once

#include "matrix/verify/verify.h"

namespace mmalab {

// What the user knows. The search leaves all of it as it is.
struct SearchSpace {
  std::vector<Design> designs;
  UnitQuery query;
  std::string schedule;  // as parse_schedule() reads it
};

struct Candidate {
  std::vector<NamedUnit> units;      // that all have the same knobs
  std::optional<Rounding> rounding;  // of the inputs, where the search chose one
  Product product;
  Verdict verdict;  // of its last check
};

// The plainest first. Throws Error if there is none.
std::vector<Candidate> candidates_for(const Operands& operands, const Array& claimed,
                                      const SearchSpace& space, const Heartbeat& heartbeat);

}  // namespace mmalab
