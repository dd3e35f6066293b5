// The units, input roundings and schedules that could have given a claimed D.
#pragma once

#include "matrix/verify/scalings.h"
#include "matrix/verify/verify.h"

namespace mmalab {

// What the user knows. The search leaves all of it as it is.
struct SearchSpace {
  std::vector<Design> designs;
  UnitQuery query;
  std::string schedule;  // as parse_schedule() reads it
  // Every named kernel also in the rare counts of parts. search() falls back on this itself.
  bool has_every_split = false;
};

struct Candidate {
  std::vector<NamedUnit> units;      // that all have the same knobs
  std::optional<Rounding> rounding;  // of the inputs, where the search chose one
  Product product;
  Verdict verdict;                   // of its last check
  std::vector<std::string> kernels;  // that its schedule was taken from
  OptionValues scaling;              // what the search chose about scales and factors
};

// The likeliest first. Throws Error if there is none.
std::vector<Candidate> candidates_for(const Operands& operands, const Array& claimed,
                                      const SearchSpace& space, const Heartbeat& heartbeat);
// The same where nothing is known of D, not even its format.
std::vector<Candidate> candidates_for_digest(const Operands& operands, const SearchSpace& space,
                                             const Heartbeat& heartbeat);

// The formats that frameworks give D on this unit, the likeliest first; nothing is the
// accumulator's.
std::vector<std::optional<Format>> usual_outs(const Unit& unit, const Operands& operands);

}  // namespace mmalab
