// What `verify` prints.
#pragma once

#include "cli/matrix/product_options.h"
#include "matrix/verify/search.h"

namespace mmalab {

struct VerifyReport {
  const ProductOptions& options;
  const std::vector<Design>& designs;
  const SearchResult& result;  // of one candidate, if the user named the unit
  bool is_search = false;
  std::string claim_name;
  std::size_t elements = 0;           // of D
  std::vector<Format> narrower;       // formats that hold every claimed value
  std::optional<Printing> printing;   // of a claim that is judged to the digits shown
  std::optional<std::uint64_t> seed;  // of a sample
  std::string emulation;              // its options for `gemm`, after a blank

  std::string text() const;
  std::string json() const;
};

}  // namespace mmalab
