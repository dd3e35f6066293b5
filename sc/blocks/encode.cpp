#include "sc/blocks/encode.h"

#include "sc/blocks/specials.h"
#include "support/text.h"

namespace mmalab::sc {

MmaEncode::MmaEncode(const sc_core::sc_module_name& module_name, const Encoder& block,
                     const std::vector<WireType>& watched, int c_bits)
    : Module(module_name),
      term_i("term_i", block.input),
      d_o("d_o", block.format.bits()),
      block_(block) {
  for (const WireType& type : watched) {
    watched_i.emplace_back(concat("watched_i", watched_i.size()).c_str(), type);
  }
  if (!block.nan_rules.empty()) c_i.emplace("c_i", c_bits);

  SC_METHOD(select);
  reads(term_i, watched_i, c_i);
  drives(d_o);
}

void MmaEncode::select() {
  const TermBits& term = term_i.read();
  d_o.write(term.is_nan()                ? nan_code()
            : block_.format.is_integer() ? integer_code(term)
                                         : float_code(term));
}

Bits MmaEncode::nan_code() const {
  const int bits = block_.format.bits();
  auto watched = watched_i.begin();
  for (const NanRule& rule : block_.nan_rules) {
    Specials specials;
    for (int i = 0; i < rule.terms; ++i) specials.include((watched++)->read());
    if (rule.as_sum ? specials.sum_is_nan() : specials.nan) {
      return Bits(bits, rule.code | (rule.passes_c && c_i ? c_i->read().word() : 0));
    }
  }
  return Bits(bits, block_.nan);
}

Bits MmaEncode::float_code(const TermBits& term) const {
  const Format& format = block_.format;
  const int bits = format.magnitude_bits();
  const Bits significand = term.significand.padded(format.frac_bits - block_.input.frac_bits);
  const Bits fraction = significand.resized(bits) & Bits::low_ones(bits, format.frac_bits);
  const Bits exp_biased = Bits(bits, term.exponent.value + format.bias).gated(significand.msb());
  const Bits magnitude = term.is_infinite() ? Bits(bits, format.max_finite_magnitude() + 1)
                                            : exp_biased << format.frac_bits | fraction;
  const bool sign = term.negative && (!term.is_zero() || format.has_negative_zero());
  return Bits(format.bits(), sign ? format.sign_mask() : 0) | magnitude.resized(format.bits())
                                                                  << format.padding_bits;
}

Bits MmaEncode::integer_code(const TermBits& term) const {
  const int bits = block_.format.bits();
  const int value_bits = bits - (block_.format.is_signed ? 1 : 0);
  // The most negative value counts as too large, and is clamped to itself.
  const bool too_large =
      (term.significand >> value_bits).any() || (term.negative && !block_.format.is_signed);
  if (term.is_infinite() || (block_.saturate && too_large)) {
    const Bits largest = Bits::low_ones(bits, value_bits);
    return mux(term.negative, ~largest, largest);
  }
  const Bits magnitude = term.significand.resized(bits);
  return mux(term.negative, -magnitude, magnitude);
}

}  // namespace mmalab::sc
