// The encoder: a term becomes a code.
//
// For a floating-point format the term comes from a rounder whose grid lies in that format, and
// nothing is lost; -0 becomes 0 where the format has one zero. For a fixed-point format the term
// has the format's fraction bits and the exponent 0; it wraps, or with `saturate` is clamped, and
// an infinity is always clamped.
//
// A NaN becomes the code of the first of `nan_rules` that applies, or else `nan`.
#pragma once

#include <vector>

#include "model/formats/format.h"
#include "model/formats/term.h"

namespace mmalab {

// A cause of a NaN. It applies if one of the terms that it watches is a NaN.
struct NanRule {
  int terms = 0;        // it watches the next so many of the encoder's watched terms
  bool as_sum = false;  // it also applies if they hold infinities of both signs
  Code code = 0;
  bool passes_c = false;  // the NaN is c's code, with the bits of `code` set

  bool operator==(const NanRule&) const = default;
};

struct Encoder {
  WireType input;
  Format format;
  Code nan = 0;
  bool saturate = false;
  std::vector<NanRule> nan_rules;

  bool operator==(const Encoder&) const = default;
};

// The code that a NaN result gets. `watched(i)` is watched term i.
template <typename Inputs>
Code choose_nan(const Encoder& block, const Inputs& watched, Code c) {
  std::size_t next = 0;
  for (const NanRule& rule : block.nan_rules) {
    bool has_nan = false;
    bool infinite[2] = {false, false};
    for (int i = 0; i < rule.terms; ++i) {
      const auto& term = watched(next++);
      has_nan |= term.kind == Kind::kNan;
      infinite[term.negative ? 1 : 0] |= term.kind == Kind::kInfinite;
    }
    if (has_nan || (rule.as_sum && infinite[0] && infinite[1])) {
      return rule.code | (rule.passes_c ? c : 0);
    }
  }
  return block.nan;
}

template <typename Word>
Code encode_integer(const Format& format, bool negative, const Word& magnitude, bool saturate) {
  const Code largest = low_bits(~Code{0}, format.integer_bits) & ~format.sign_mask();
  const Code limit = negative ? format.sign_mask() : largest;
  const Code low = saturate && magnitude > limit ? limit : low_word(magnitude);
  return low_bits(negative ? 0 - low : low, format.integer_bits);
}

// Without the rules: see choose_nan().
template <typename Word>
Code encode(const Encoder& block, const Term<Word>& term) {
  const Format& format = block.format;
  if (term.kind == Kind::kNan) return block.nan;
  if (format.is_integer()) {
    return term.is_finite()
               ? encode_integer(format, term.negative, term.significand, block.saturate)
               : encode_integer(format, term.negative, ~Code{0}, true);
  }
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
