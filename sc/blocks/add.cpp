#include "sc/blocks/add.h"

#include "sc/blocks/negate.h"
#include "sc/blocks/specials.h"
#include "support/text.h"

namespace mmalab::sc {

MmaAdd::MmaAdd(const sc_core::sc_module_name& module_name, const Adder& block)
    : Module(module_name),
      terms_i(array_of<Input<TermBits>>("terms_i", block.terms, block.input)),
      term_o("term_o", block.output_type()),
      block_(block),
      tree_("u_tree", block.terms, std::min(block.input.width() + 1, block.sum_bits()),
            block.sum_bits()),
      sum_("sum", block.sum_bits()) {
  for (int i = 0; i < block.terms; ++i) {
    auto& lane = make<MmaNegate>(concat("lane", i), block.input, tree_.addends_i[i].width());
    lane.term_i(terms_i[i]);
    tree_.addends_i[i](lane.addend_o);
  }
  sum_(tree_.sum_o);

  SC_METHOD(to_magnitude);
  reads(terms_i, sum_);
  drives(term_o);
}

void MmaAdd::to_magnitude() {
  Specials specials;
  for (const Input<TermBits>& term : terms_i) specials.include(term.read());
  if (specials.sum_is_nan()) return term_o.write(TermBits::nan());
  if (specials.plus_infinity || specials.minus_infinity) {
    return term_o.write(TermBits::infinity(specials.minus_infinity));
  }
  const Bits& sum = sum_.read();
  term_o.write({Kind::kFinite, sum.any() ? sum.msb() : sign_of_zero(),
                terms_i.front().read().exponent, mux(sum.msb(), -sum, sum)});
}

bool MmaAdd::sign_of_zero() const {
  const auto is_negative = [](const Input<TermBits>& term) { return term.read().negative; };
  if (block_.cancels_negative) return std::ranges::any_of(terms_i, is_negative);
  return !block_.from_zero && std::ranges::all_of(terms_i, is_negative);
}

}  // namespace mmalab::sc
