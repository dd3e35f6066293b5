#include "sc/blocks/negate.h"

namespace mmalab::sc {

MmaNegate::MmaNegate(const sc_core::sc_module_name& module_name, const WireType& type, int bits)
    : Module(module_name), term_i("term_i", type), addend_o("addend_o", bits) {
  SC_METHOD(negate);
  reads(term_i);
  drives(addend_o);
}

void MmaNegate::negate() {
  const TermBits& term = term_i.read();
  const int bits = addend_o.read().width();
  const Bits signs = Bits::low_ones(bits, bits).gated(term.negative);
  addend_o.write((term.significand.resized(bits) ^ signs) + Bits(bits, term.negative ? 1 : 0));
}

}  // namespace mmalab::sc
