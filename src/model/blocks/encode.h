// The encoder: a term becomes a code.
//
// For a floating-point format the term comes from a rounder whose grid lies in that format, and
// nothing is lost; -0 becomes 0 where the format has one zero. For an integer format the term is
// an integer with the exponent 0, which wraps, or with `saturate` is clamped.
#pragma once

#include "model/formats/format.h"
#include "model/formats/term.h"

namespace mmalab {

struct Encoder {
  WireType input;
  Format format;
  Code nan = 0;
  bool saturate = false;
};

template <typename Word>
Code encode_integer(const Format& format, bool negative, const Word& magnitude, bool saturate) {
  const Code largest = low_bits(~Code{0}, format.integer_bits) & ~format.sign_mask();
  const Code limit = negative ? format.sign_mask() : largest;
  const Code low = saturate && magnitude > limit ? limit : low_word(magnitude);
  return low_bits(negative ? 0 - low : low, format.integer_bits);
}

template <typename Word>
Code encode(const Encoder& block, const Term<Word>& term) {
  const Format& format = block.format;
  if (format.is_integer()) {
    return encode_integer(format, term.negative, term.significand, block.saturate);
  }
  if (term.kind == Kind::kNan) return block.nan;
  if (term.kind == Kind::kInfinite) {
    return format.code_of(term.negative, format.max_finite_magnitude() + 1);
  }
  if (term.is_zero()) return format.code_of(term.negative && format.has_negative_zero(), 0);
  // The hidden bit adds one to the exponent field, so normals and subnormals need no branch.
  const Code significand = low_word(term.significand) << (format.frac_bits - block.input.frac_bits);
  const auto exp_below = static_cast<Code>(term.exponent + format.bias - 1);
  return format.code_of(term.negative, (exp_below << format.frac_bits) + significand);
}

}  // namespace mmalab
