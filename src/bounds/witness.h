// Vectors that come close to a bound, which show how little it could be improved.
#pragma once

#include "bounds/bound.h"

namespace mmalab {

struct Witness {
  Dot dot;
  Code d = 0;
  // For the relative part, (|d - exact| - absolute) / (|c| + sum |a b|); for the absolute part,
  // |d - exact| - relative * (|c| + sum |a b|). No valid bound has less.
  Real attained;
};

enum class BoundPart { kRelative, kAbsolute };

// The best that a short search finds among the question's operands. It is the same on every run.
Witness find_witness(const BoundQuestion& question, const ErrorBound& bound, BoundPart part);

// Whether a code is finite, and normal or zero if the set asks for that.
bool belongs_to(OperandSet operands, const Format& format, Code code);

}  // namespace mmalab
