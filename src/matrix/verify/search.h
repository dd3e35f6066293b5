// Which unit and which schedule gave a claimed D?
#pragma once

#include "matrix/verify/candidates.h"

namespace mmalab {

struct SearchResult {
  std::size_t tried = 0;
  // Each of these has had the whole check that the options ask for.
  std::vector<Candidate> matches;
  std::vector<Candidate> closest;  // if nothing matches: the best first
  // After many matches of a large product: those that agree on every element tried, and that were
  // spared the whole check.
  std::size_t unfinished = 0;
};

// Small samples remove most candidates, so the search costs a few products and not hundreds.
SearchResult search(const Operands& operands, const Array& claimed, const SearchSpace& space,
                    const CheckOptions& options = {});

// The same result for one unit, with no search.
SearchResult check_one(const Operands& operands, const Array& claimed, const Design& design,
                       const NamedUnit& named, const std::string& schedule,
                       const CheckOptions& options = {});

}  // namespace mmalab
