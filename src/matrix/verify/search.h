// Which unit and which schedule gave a claimed D?
#pragma once

#include "matrix/emulation/emulated_product.h"
#include "matrix/verify/rivals.h"

namespace mmalab {

struct SearchResult {
  std::size_t tried = 0;
  // Each of these has had the whole check that the options ask for.
  std::vector<Candidate> matches;
  std::vector<Candidate> closest;  // if nothing matches: the best first; none for a digest
  // After many matches of a large product: those that agree on every element tried, and that were
  // spared the whole check.
  std::size_t unfinished = 0;
  std::vector<RivalVerdict> rivals;  // of the first match
  std::size_t untried = 0;           // where the search for a digest gave up
};

// Small samples remove most candidates, so the search costs a few products and not hundreds.
SearchResult search(const Operands& operands, const Array& claimed, const SearchSpace& space,
                    const CheckOptions& options = {});

// The same result for one unit, with no search.
SearchResult check_one(const Operands& operands, const Array& claimed, const Design& design,
                       const NamedUnit& named, const std::string& schedule,
                       const CheckOptions& options = {});

// The same for a SHA-256 of D. Each candidate costs a whole product, so it tries at most `tries`,
// or by default as many as take some minutes.
SearchResult search_digest(const Operands& operands, const std::string& digest,
                           const SearchSpace& space, const CheckOptions& options = {},
                           std::optional<std::size_t> tries = std::nullopt);
// Unless the schedule gives D's format, the usual ones are tried.
SearchResult check_digest(const Operands& operands, const std::string& digest, const Design& design,
                          const NamedUnit& named, const std::string& schedule,
                          const CheckOptions& options = {});

// An emulated product against a claimed D or its digest. A search tries each unit of the space
// that can run the method, and otherwise the first design's first choice.
SearchResult check_emulated(const Operands& operands, const std::variant<Array, std::string>& claim,
                            const EmulationMethod& method, const SearchSpace& space, bool is_search,
                            const CheckOptions& options = {});

}  // namespace mmalab
