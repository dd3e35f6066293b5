// Single values: a rounder and an encoder in a row.
#pragma once

#include "model/blocks/decode.h"
#include "model/blocks/encode.h"
#include "model/blocks/round.h"

namespace mmalab {

// The code of `term`, whose significand has `frac_bits`, in a floating-point format.
template <typename Word>
Code project(const Term<Word>& term, int frac_bits, const Format& format, Rounding mode,
             Overflow overflow, RandomBits random = {}) {
  const Rounder rounder{.input = {.frac_bits = frac_bits},
                        .grid = grid_of(format),
                        .mode = mode,
                        .overflow = overflow,
                        .signed_zero = true,
                        .random_bits = random.bits};
  return encode({rounder.grid.type(), format, format.default_nan()},
                round(rounder, term, random.value));
}

inline Code convert(Code code, const Format& from, const Format& to,
                    Rounding mode = Rounding::kNearestEven,
                    Overflow overflow = Overflow::kSatNone) {
  return project(decode(from, code), from.frac_bits, to, mode, overflow);
}

}  // namespace mmalab
