#pragma once

#include "sc/signals/term_bits.h"

namespace mmalab::sc {

// Wide OR gates over the kinds of some terms.
struct Specials {
  bool nan = false;
  bool plus_infinity = false;
  bool minus_infinity = false;

  void include(const TermBits& term) {
    if (term.kind == Kind::kFinite) return;
    nan |= term.is_nan();
    plus_infinity |= term.is_infinite() && !term.negative;
    minus_infinity |= term.is_infinite() && term.negative;
  }
  bool sum_is_nan() const { return nan || (plus_infinity && minus_infinity); }
};

}  // namespace mmalab::sc
