// Checks a multiplier array by running it, since solvers cannot prove one of a useful size.
#pragma once

#include "rtl/emit/cells.h"
#include "rtl/tools/sources.h"

namespace mmalab::rtl {

// Up to this many bits in both factors together, every pair is tried.
inline constexpr int kMostEnumeratedBits = 26;

struct ProductCheck {
  bool is_exhaustive = false;
  std::uint64_t pairs = 0;
  std::optional<std::pair<Wide, Wide>> wrong;  // the first factors with a wrong product
};

ProductCheck check_products(const Cell& array, const Sources& blocks);

}  // namespace mmalab::rtl
