// The decoder: a code becomes a term.
//
// Lossless, but for a format's padding and unused bits, which go first, and for `flush`, which
// turns a subnormal into a zero of its sign. A subnormal has the format's least normal exponent, a
// fixed-point number has the exponent 0, and a zero has none.
#pragma once

#include "model/formats/format.h"
#include "model/formats/term.h"

namespace mmalab {

// A netlist's inputs, besides the random bits.
enum class Port { kA, kB, kC, kScaleA, kScaleB };
inline constexpr int kPorts = 5;

struct Decoder {
  Port port = Port::kA;
  Format format;
  bool flush = false;

  bool operator==(const Decoder&) const = default;
};

inline WireType decoded_type(const Format& format) {
  if (format.is_integer()) return {format.integer_bits - format.frac_bits, format.frac_bits};
  return {1, format.frac_bits, format.min_exponent(), format.max_exponent()};
}

template <typename Word = std::uint64_t>
[[gnu::always_inline]] inline Term<Word> decode(const Format& format, Code code,
                                                bool flush = false) {
  const bool negative = (code & format.sign_mask()) != 0;
  if (format.is_integer()) {
    const Code magnitude = low_bits(negative ? 0 - code : code, format.integer_bits);
    return {Kind::kFinite, negative, magnitude != 0, 0, magnitude};
  }
  const Code magnitude = low_bits(code >> format.padding_bits, format.magnitude_bits());
  if (const Code largest = format.max_finite_magnitude(); magnitude > largest) {
    return format.has_infinity && magnitude == largest + 1 ? Term<Word>::infinity(negative)
                                                           : Term<Word>::nan();
  }
  const int exp_biased = static_cast<int>(magnitude >> format.frac_bits);
  const Code fraction = low_bits(magnitude, format.frac_bits);
  if (exp_biased != 0 || !format.has_zero) {
    return {Kind::kFinite, negative, true, exp_biased - format.bias,
            fraction | Code{1} << format.frac_bits};
  }
  if (fraction == 0 && negative && !format.has_negative_zero()) return Term<Word>::nan();
  if (fraction == 0 || flush) return Term<Word>::zero(negative);
  return {Kind::kFinite, negative, true, format.min_exponent(), fraction};
}

}  // namespace mmalab
