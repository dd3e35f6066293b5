// The results that a standard accepts, if it allows an error.
#pragma once

#include "bounds/bound.h"
#include "vectors/files/vector_source.h"

namespace mmalab {

// |d - exact| <= relative * S + absolute, where S = |c| + sum |a b| is at most 2^safe_exponent.
struct Tolerance {
  Real relative;
  Real absolute;
  std::optional<int> safe_exponent;

  // Whether every vector that this speaks of meets it under that bound.
  bool admits(const ErrorBound& bound) const;
  // All the accepted values of d; nothing if an operand is not finite, or S is too large.
  std::optional<Expected> interval_for(const Unit& unit, const Dot& dot) const;
};

Tolerance tolerance_of(const ErrorBound& bound);

}  // namespace mmalab
