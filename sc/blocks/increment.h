#pragma once

#include "model/formats/rounding.h"

namespace mmalab::sc {

// The few gates that decide whether a magnitude gains one in its last place, for every mode but the
// stochastic ones. `odd` is the parity of what is kept.
inline bool rounding_increment(Rounding mode, bool negative, bool odd, bool guard, bool sticky) {
  const bool inexact = guard || sticky;
  switch (mode) {
    case Rounding::kNearestEven:
      return guard && (sticky || odd);
    case Rounding::kNearestAway:
      return guard;
    case Rounding::kUp:
      return inexact && !negative;
    case Rounding::kDown:
      return inexact && negative;
    case Rounding::kToOdd:
      return inexact && !odd;
    default:
      return false;
  }
}

}  // namespace mmalab::sc
