// Vendors' instruction spellings: PTX's mma, wgmma and tcgen05, and AMD's MFMA and WMMA,
// with their sparse forms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/netlist/knobs.h"

namespace mmalab {

// What a spelling says. An empty list leaves the choice open; a longer one holds alternatives, as
// for AMD's "fp8", which is FNUZ on one generation and OCP on the next.
struct Spelling {
  std::vector<std::string> instrs;
  std::vector<std::string> a;
  std::vector<std::string> b;
  std::vector<std::string> acc;
  std::vector<std::string> scales;  // FORMAT/LANES or "none"
  std::optional<int> k;
  std::vector<Setting> settings;
  bool is_sparse = false;  // then k and the scales' lanes count the stored products
};

// Nothing if `text` is not in a vendor's style. Throws Error if it is, but cannot be modelled.
std::optional<Spelling> parse_spelling(std::string_view text);

}  // namespace mmalab
