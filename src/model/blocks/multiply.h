// One lane of the multiplier array: the exact product of two terms.
//
// Significands multiply and exponents add; the product has an exponent if both factors have one.
// A NaN factor, or zero times infinity, gives NaN. A zero keeps the product's sign. Nothing is lost
// unless `infinite_from` or `zero_below` is set, or the array is truncated. Truncation changes only
// the product of the significands, which keeps its width and may become 0.
#pragma once

#include <algorithm>
#include <optional>

#include "model/formats/term.h"

namespace mmalab {

struct Multiplier {
  WireType x;
  WireType y;
  // Moves the leading one to the one integer bit, so that the exponent is floor(log2 |product|).
  bool normalise = false;
  std::optional<int> infinite_from;  // |product| >= 2^this becomes an infinity of its sign
  std::optional<int> zero_below;     // |product| < 2^this becomes a zero of its sign
  // The array lacks the partial products x[i] * y[j] with i < x_ignored_bits, j < y_ignored_bits or
  // i + j < dropped_columns, where bit 0 is a significand's lowest.
  int x_ignored_bits = 0;
  int y_ignored_bits = 0;
  int dropped_columns = 0;

  bool operator==(const Multiplier&) const = default;

  bool is_truncated() const { return x_ignored_bits + y_ignored_bits + dropped_columns > 0; }
  // A factor of one bit is 0 or 1, and adds no width.
  int width() const { return x.width() + y.width() - (x.width() == 1 || y.width() == 1 ? 1 : 0); }
  int raw_frac_bits() const { return x.frac_bits + y.frac_bits; }

  WireType output_type() const {
    const WireType raw{width() - raw_frac_bits(), raw_frac_bits(), x.min_exponent + y.min_exponent,
                       x.max_exponent + y.max_exponent};
    if (!normalise) return raw;
    return {1, width() - 1, raw.min_exponent - raw.frac_bits, raw.max_exponent + raw.int_bits - 1};
  }
};

template <typename Word>
Word truncated_product(const Multiplier& block, const Word& x, const Word& y) {
  Word product = 0;
  for (int j = block.y_ignored_bits; j < bit_length(y); ++j) {
    const int lowest = std::max(block.x_ignored_bits, block.dropped_columns - j);
    if (bit_at(y, j)) product += shift_left(shift_right(x, lowest), lowest + j);
  }
  return product;
}

template <typename Word>
[[gnu::always_inline]] inline Term<Word> multiply(const Multiplier& block, const Term<Word>& x,
                                                  const Term<Word>& y) {
  const bool negative = x.negative != y.negative;
  if (!x.is_finite() || !y.is_finite()) {
    const bool invalid = x.kind == Kind::kNan || y.kind == Kind::kNan || x.is_zero() || y.is_zero();
    return invalid ? Term<Word>::nan() : Term<Word>::infinity(negative);
  }
  if (!x.has_exponent || !y.has_exponent) return Term<Word>::zero(negative);

  Term<Word> product{Kind::kFinite, negative, true, x.exponent + y.exponent,
                     block.is_truncated() ? truncated_product(block, x.significand, y.significand)
                                          : x.significand * y.significand};
  // A sum that cancelled keeps its exponent, unless that must follow from the value.
  if (product.is_zero()) return block.normalise ? Term<Word>::zero(negative) : product;

  const int leading = product.leading_exponent(block.raw_frac_bits());
  if (block.infinite_from && leading >= *block.infinite_from) return Term<Word>::infinity(negative);
  if (block.zero_below && leading < *block.zero_below) return Term<Word>::zero(negative);
  if (block.normalise) {
    product.exponent = leading;
    product.significand =
        shift_left(product.significand, block.width() - bit_length(product.significand));
  }
  return product;
}

}  // namespace mmalab
