// The adder tree: the sum of aligned terms, which keeps their exponent even if it cancels.
//
// Exact, unless `carry_bits` is too few: then the sum wraps in two's complement. A NaN input, or
// infinities of both signs, give NaN; otherwise an infinite input gives that infinity. A zero sum
// has the sign that IEEE 754 gives it: negative if every input is, or with `cancels_negative` (for
// rounding down) if any is. With `from_zero` a +0 counts among the inputs.
#pragma once

#include <algorithm>
#include <optional>

#include "model/formats/term.h"

namespace mmalab {

struct Adder {
  WireType input;
  int terms = 0;
  std::optional<int> carry_bits;  // integer bits that the sum has beyond its inputs'; may be < 0
  bool cancels_negative = false;
  bool from_zero = false;

  bool operator==(const Adder&) const = default;

  // ceil(log2(terms)): with as many, no sum can overflow.
  int full_carry_bits() const { return bit_length(static_cast<std::uint64_t>(terms - 1)); }
  bool wraps() const { return carry_bits && *carry_bits < full_carry_bits(); }
  // Of the two's complement sum, with its sign.
  int sum_bits() const {
    return 1 + input.width() + std::min(carry_bits.value_or(terms), full_carry_bits());
  }

  WireType output_type() const {
    WireType type = input;
    // A wrapped sum can be the most negative value, whose magnitude needs the sign's bit too.
    type.int_bits = sum_bits() - input.frac_bits - (wraps() ? 0 : 1);
    return type;
  }
};

// `input(i)` is the term of lane i.
template <typename Word, typename Inputs>
Term<Word> add(const Adder& block, const Inputs& input) {
  Word totals[2] = {0, 0};  // of the positive terms, and of the negative ones
  bool infinite[2] = {false, false};
  int negative_terms = 0;
  for (int i = 0; i < block.terms; ++i) {
    const Term<Word>& term = input(i);
    if (term.kind == Kind::kNan) return Term<Word>::nan();
    const int side = term.negative ? 1 : 0;
    infinite[side] |= term.kind == Kind::kInfinite;
    totals[side] += term.significand;
    negative_terms += side;
  }
  if (infinite[0] && infinite[1]) return Term<Word>::nan();
  if (infinite[0] || infinite[1]) return Term<Word>::infinity(infinite[1]);

  Term<Word> sum{Kind::kFinite, totals[1] > totals[0], input(0).has_exponent, input(0).exponent};
  sum.significand = sum.negative ? totals[1] - totals[0] : totals[0] - totals[1];
  if (block.wraps()) {
    const Word modulus = shift_left(Word{1}, block.sum_bits());
    Word pattern = low_bits(sum.significand, block.sum_bits());
    if (sum.negative) pattern = low_bits(modulus - pattern, block.sum_bits());
    sum.negative = bit_at(pattern, block.sum_bits() - 1);
    sum.significand = sum.negative ? modulus - pattern : pattern;
  }
  if (sum.significand == 0) {
    sum.negative = block.cancels_negative ? negative_terms > 0
                                          : negative_terms == block.terms && !block.from_zero;
  }
  return sum;
}

}  // namespace mmalab
