#pragma once

#include "model/blocks/round.h"

namespace mmalab {

enum class Beyond { kLargest, kInfinity, kNan };

// What a rounder makes of an infinite term, or of a finite one beyond its grid, which is signed.
inline Beyond beyond_grid(const Rounder& rounder, bool negative, bool infinite) {
  const Beyond infinity = rounder.grid.has_infinity ? Beyond::kInfinity : Beyond::kLargest;
  const Beyond special =
      !rounder.grid.has_infinity && rounder.grid.has_nan ? Beyond::kNan : infinity;
  const Rounding inward = negative ? Rounding::kUp : Rounding::kDown;
  const bool rounds_inward = rounder.mode == Rounding::kTowardZero || rounder.mode == inward;
  switch (rounder.overflow) {
    case Overflow::kInfinity:
      return special;
    case Overflow::kSatNone41:
      return infinite || !rounds_inward ? special : Beyond::kLargest;
    case Overflow::kSatNone:
      return infinite || !rounds_inward ? infinity : Beyond::kLargest;
    case Overflow::kSatPropagate:
      return infinite ? infinity : Beyond::kLargest;
    case Overflow::kSatFinite:
      break;
  }
  return Beyond::kLargest;
}

}  // namespace mmalab
