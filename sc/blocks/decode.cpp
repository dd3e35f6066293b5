#include "sc/blocks/decode.h"

namespace mmalab::sc {

MmaDecode::MmaDecode(const sc_core::sc_module_name& module_name, const Decoder& block)
    : Module(module_name),
      code_i("code_i", block.format.bits()),
      term_o("term_o", decoded_type(block.format)),
      format_(block.format),
      flush_(block.flush) {
  if (format_.is_integer()) {
    SC_METHOD(decode_integer);
  } else {
    SC_METHOD(decode_float);
  }
  reads(code_i);
  drives(term_o);
}

void MmaDecode::decode_float() {
  const Bits& code = code_i.read();
  const bool sign = format_.is_signed && code.msb();
  const Bits magnitude = code.slice(format_.padding_bits, format_.magnitude_bits());
  const Bits exp_biased = magnitude.slice(format_.frac_bits, format_.exp_bits);

  // Above the largest finite magnitude comes the infinity, if there is one, and then the NaNs.
  const Code largest = format_.max_finite_magnitude();
  if (magnitude.word() > largest) {
    const bool is_infinite = format_.has_infinity && magnitude.word() - largest == 1;
    return term_o.write(is_infinite ? TermBits::infinity(sign) : TermBits::nan());
  }

  const bool is_normal = exp_biased.any() || !format_.has_zero;
  if (!is_normal && (flush_ || !magnitude.any())) {
    const bool is_nan = format_.nan_codes == NanCodes::kNegativeZero && sign && !magnitude.any();
    return term_o.write(is_nan ? TermBits::nan() : TermBits::zero(sign));
  }

  const int bits = format_.precision();
  const Bits hidden_bit = Bits(bits, is_normal ? 1 : 0) << format_.frac_bits;
  const Bits fraction = magnitude.resized(bits) & Bits::low_ones(bits, format_.frac_bits);
  const int exponent = (is_normal ? static_cast<int>(exp_biased.word()) : 1) - format_.bias;
  term_o.write({Kind::kFinite, sign, {true, exponent}, hidden_bit | fraction});
}

void MmaDecode::decode_integer() {
  const Bits& code = code_i.read();
  const bool sign = format_.is_signed && code.msb();
  term_o.write({Kind::kFinite, sign, {code.any(), 0}, mux(sign, -code, code)});
}

void MmaDecode::list_nets(std::vector<Net>& list) const {
  list.push_back({"code", code_i.locate()});
  Module::list_nets(list);
}

}  // namespace mmalab::sc
