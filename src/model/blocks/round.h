// The rounder: normalises a term and rounds it, once, to a grid.
//
// The result is what a decoder would give for the rounded value: one integer bit, and the least
// normal exponent for a subnormal. Rounding comes first, with no upper limit on the exponent; then
// the overflow rule; then `flush`. NaN stays NaN. A rounder that flushes before or after rounding
// has no subnormals, so it cuts every term at full precision.
#pragma once

#include <algorithm>

#include "model/formats/format.h"
#include "model/formats/rounding.h"
#include "model/formats/term.h"

namespace mmalab {

// The values that a rounder can give.
struct Grid {
  int frac_bits = 0;  // at most 62
  int min_exponent = 0;
  int max_exponent = 0;
  std::uint64_t max_significand = 0;  // at max_exponent
  bool has_infinity = true;
  bool has_nan = true;
  bool is_signed = true;  // always, in a netlist
  int bias = 0;           // with no fraction bits, a value's parity is its biased exponent's

  bool operator==(const Grid&) const = default;

  WireType type() const { return {1, frac_bits, min_exponent, max_exponent}; }
};

// A floating-point format's values that have at most `frac_bits` fraction bits.
inline Grid grid_of(const Format& format, int frac_bits) {
  const Code largest = format.max_finite_magnitude();
  const Code hidden = largest >> format.frac_bits != 0 ? Code{1} << format.frac_bits : 0;
  const int cut = std::max(format.frac_bits - frac_bits, 0);
  return {format.frac_bits - cut, format.min_exponent(),
          format.max_exponent(),  (hidden | low_bits(largest, format.frac_bits)) >> cut,
          format.has_infinity,    format.has_nan(),
          format.is_signed,       format.bias};
}
inline Grid grid_of(const Format& format) {
  return grid_of(format, format.frac_bits);
}

// Values with `frac_bits` from `min_exponent` on, so far up that no term of `input` overflows.
inline Grid unbounded_grid(const WireType& input, int frac_bits, int min_exponent) {
  return {frac_bits, min_exponent, std::max(input.max_exponent + input.int_bits, min_exponent),
          low_bits(~Code{0}, frac_bits + 1)};
}

struct Rounder {
  WireType input;
  Grid grid;
  Rounding mode = Rounding::kTowardZero;
  Overflow overflow = Overflow::kInfinity;
  bool flush = false;        // a tiny result becomes a zero
  bool signed_zero = false;  // otherwise every zero result is +0
  int random_bits = 0;       // for a stochastic mode
  int first_random = 0;      // lane i takes the netlist's random input first_random + i
  Tininess tininess = Tininess::kOnGrid;  // which results `flush` takes

  bool operator==(const Rounder&) const = default;

  bool rounds_to_subnormals() const { return !flush || tininess == Tininess::kOnGrid; }
};

// Where a finite term that is not zero is cut: the result's exponent before any carry, and how
// many low bits of the significand go (negative if it has too few).
struct RoundingPoint {
  int exponent = 0;
  int lost_bits = 0;
};

template <typename Word>
RoundingPoint normalise(const Rounder& block, const Term<Word>& term) {
  int exponent = term.leading_exponent(block.input.frac_bits);
  if (block.rounds_to_subnormals()) exponent = std::max(exponent, block.grid.min_exponent);
  return {exponent, exponent - block.grid.frac_bits - (term.exponent - block.input.frac_bits)};
}

// The result for an infinite term, or for a finite one that rounded to a value outside the grid.
template <typename Word>
Term<Word> saturate(const Rounder& block, bool negative, bool was_infinite) {
  const Grid& grid = block.grid;
  const bool below_unsigned = negative && !grid.is_signed;
  const bool has_infinity = grid.has_infinity && !below_unsigned;
  const bool is_4_0 = block.overflow == Overflow::kSatNone;
  const bool is_4_1 = block.overflow == Overflow::kSatNone41;
  const bool mode_clamps =
      block.mode == Rounding::kTowardZero ||
      block.mode == (negative ? Rounding::kUp : Rounding::kDown) ||
      (is_4_0 && block.mode == Rounding::kToOdd && !grid.is_signed && !negative);
  const bool leaves_range = block.overflow == Overflow::kInfinity ||
                            ((is_4_0 || is_4_1) && (was_infinite || !mode_clamps)) ||
                            (block.overflow == Overflow::kSatPropagate && was_infinite);
  if (leaves_range && has_infinity) return Term<Word>::infinity(negative);
  const bool gives_nan =
      block.overflow == Overflow::kInfinity || is_4_1 || (is_4_0 && below_unsigned);
  if (leaves_range && gives_nan && grid.has_nan) return Term<Word>::nan();
  if (below_unsigned || grid.max_significand == 0) return Term<Word>::zero(false);
  return {Kind::kFinite, negative, true, grid.max_exponent, grid.max_significand};
}

template <typename Word>
Term<Word> round(const Rounder& block, const Term<Word>& term, std::uint64_t random = 0) {
  if (term.kind == Kind::kNan) return Term<Word>::nan();
  if (term.kind == Kind::kInfinite) return saturate<Word>(block, term.negative, true);
  const bool zero_is_negative = block.signed_zero && term.negative;
  if (term.is_zero()) return Term<Word>::zero(zero_is_negative);

  const Grid& grid = block.grid;
  auto [exponent, lost_bits] = normalise(block, term);
  if (exponent < grid.min_exponent && block.tininess == Tininess::kBeforeRounding) {
    return Term<Word>::zero(zero_is_negative);
  }
  std::uint64_t kept = lost_bits > 0 ? low_word(shift_right(term.significand, lost_bits))
                                     : low_word(term.significand) << -lost_bits;
  const bool odd = grid.frac_bits > 0 ? (kept & 1) != 0 : kept != 0 && (exponent + grid.bias) % 2;
  if (lost_bits > 0 && rounds_away(block.mode, term.negative, odd, term.significand, lost_bits,
                                   {block.random_bits, random})) {
    ++kept;
  }
  if (kept >> grid.frac_bits > 1) {
    kept >>= 1;
    ++exponent;
  }

  if (kept == 0 || exponent < grid.min_exponent) return Term<Word>::zero(zero_is_negative);
  if (exponent > grid.max_exponent ||
      (exponent == grid.max_exponent && kept > grid.max_significand) ||
      (term.negative && !grid.is_signed)) {
    return saturate<Word>(block, term.negative, false);
  }
  if (block.flush && kept >> grid.frac_bits == 0) return Term<Word>::zero(zero_is_negative);
  return {Kind::kFinite, term.negative, true, exponent, kept};
}

}  // namespace mmalab
