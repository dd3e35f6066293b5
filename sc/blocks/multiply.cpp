#include "sc/blocks/multiply.h"

namespace mmalab::sc {

MmaMultiply::MmaMultiply(const sc_core::sc_module_name& module_name, const Multiplier& block)
    : Module(module_name),
      x_i("x_i", block.x),
      y_i("y_i", block.y),
      term_o("term_o", block.output_type()),
      block_(block),
      array_("u_array", block) {
  array_.x_i(x_i, &TermBits::significand);
  array_.y_i(y_i, &TermBits::significand);
  if (block.normalise || block.infinite_from || block.zero_below) {
    normalise_ = &make<MmaNormalise>("u_normalise", block.width());
    normalise_->value_i(array_.product_o);
  }

  SC_METHOD(assemble);
  reads(x_i, y_i, array_.product_o);
  if (normalise_ != nullptr) reads(normalise_->zeros_o(), normalise_->value_o);
  drives(term_o);
}

void MmaMultiply::assemble() {
  const TermBits& x = x_i.read();
  const TermBits& y = y_i.read();
  const bool negative = x.negative != y.negative;
  const Exponent exponent(x.exponent.present && y.exponent.present,
                          x.exponent.value + y.exponent.value);

  if (x.is_nan() || y.is_nan()) {
    term_o.write(TermBits::nan());
  } else if (x.is_infinite() || y.is_infinite()) {
    term_o.write(x.is_zero() || y.is_zero() ? TermBits::nan() : TermBits::infinity(negative));
  } else if (normalise_ != nullptr && exponent.present) {
    term_o.write(by_value(negative, exponent.value));
  } else {
    term_o.write({Kind::kFinite, negative, exponent, array_.product_o.read()});
  }
}

// The rules that need to know where the product's leading one is.
TermBits MmaMultiply::by_value(bool negative, int exponent_sum) const {
  const Bits& product = array_.product_o.read();
  if (!product.any()) {
    // A sum that cancelled keeps its exponent, unless that must follow from the value.
    return {Kind::kFinite, negative, {!block_.normalise, exponent_sum}};
  }
  const int zeros = static_cast<int>(normalise_->zeros_o().read().word());
  const int leading = exponent_sum + product.width() - 1 - block_.raw_frac_bits() - zeros;
  if (block_.infinite_from && leading >= *block_.infinite_from) return TermBits::infinity(negative);
  if (block_.zero_below && leading < *block_.zero_below) return TermBits::zero(negative);
  if (block_.normalise)
    return {Kind::kFinite, negative, {true, leading}, normalise_->value_o.read()};
  return {Kind::kFinite, negative, {true, exponent_sum}, product};
}

}  // namespace mmalab::sc
