// A dot product's result next to the exact one, and where the difference arose.
#pragma once

#include <map>

#include "model/engine/chain.h"
#include "vectors/values/real.h"

namespace mmalab {

struct BlockOutcome {
  BlockSpan span;
  Code d = 0;
  Real error;  // d minus the exact sum of this block's own c and products
};

struct Outcome {
  Code d = 0;
  Real exact;
  Real error;  // d - exact
  // With truncation_error, these add up to a finite error. The last is from flushing and wrapping.
  Real alignment_error;
  Real rounding_error;
  Real other_error;
  std::vector<BlockOutcome> blocks;
  // By k: what enters the first adder, for the products that do not reach it whole.
  std::map<std::size_t, Real> changed_products;
  Real truncation_error;  // of multipliers that lack partial products
};

Outcome outcome_of(const Unit& unit, const Dot& dot);

// a[k] * b[k], times its scales.
Real exact_product(const Unit& unit, const Dot& dot, std::size_t k);

// The error in units of the accumulator's last place at the exact result. Empty unless finite.
std::string ulps_text(const Format& acc, const Outcome& outcome);

}  // namespace mmalab
