#pragma once

#include <cstdint>
#include <type_traits>

#include "model/formats/wide.h"

namespace mmalab {

enum class Kind : std::uint8_t { kFinite = 0, kInfinite = 1, kNan = 2 };

// What every wire carries. A finite term's value is significand * 2^(exponent - frac_bits), where
// frac_bits belongs to the wire and not to the term.
//
// The exponent is nominal: products and sums are not normalised, so it does not follow from the
// value. A term without one takes no part in a maximum, and its `exponent` is 0. An infinity or a
// NaN has the significand 0, and a NaN is never negative.
template <typename Word>
struct Term {
  Kind kind = Kind::kFinite;
  bool negative = false;
  bool has_exponent = false;
  int exponent = 0;
  Word significand = 0;

  bool operator==(const Term&) const = default;

  bool is_finite() const { return kind == Kind::kFinite; }
  bool is_zero() const { return is_finite() && significand == 0; }
  // floor(log2 |value|) of a finite term that is not zero.
  int leading_exponent(int frac_bits) const {
    return exponent - frac_bits + bit_length(significand) - 1;
  }

  static Term zero(bool is_negative) { return {.negative = is_negative}; }
  static Term infinity(bool is_negative) { return {Kind::kInfinite, is_negative}; }
  static Term nan() { return {Kind::kNan}; }
};

template <typename Word>
Term<Wide> widened(const Term<Word>& term) {
  return {term.kind, term.negative, term.has_exponent, term.exponent, term.significand};
}

// The significand must fit Word.
template <typename Word>
Term<Word> narrowed(const Term<Wide>& term) {
  if constexpr (std::is_same_v<Word, Wide>) {
    return term;
  } else {
    return {term.kind, term.negative, term.has_exponent, term.exponent, low_word(term.significand)};
  }
}

// What is known of a wire before any value: its significand has int_bits + frac_bits bits, and its
// exponent, where it has one, lies in [min_exponent, max_exponent].
struct WireType {
  int int_bits = 1;
  int frac_bits = 0;
  int min_exponent = 0;
  int max_exponent = 0;

  bool operator==(const WireType&) const = default;

  int width() const { return int_bits + frac_bits; }
};

}  // namespace mmalab
