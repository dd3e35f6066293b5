// The structs that travel between modules. Their fields are the RTL's, with the same widths.
#pragma once

#include "model/formats/term.h"
#include "sc/signals/bits.h"

namespace mmalab::sc {

// A two's complement exponent of `width` bits. A zero has none, and then the value is 0.
struct Exponent {
  bool present = false;
  int value = 0;
  int width = 32;

  explicit Exponent(int bits = 32) : width(bits) {}
  Exponent(bool is_present, int number) : present(is_present), value(is_present ? number : 0) {}

  bool operator==(const Exponent&) const = default;

  // Takes the value and keeps its own width. False if the value does not fit.
  bool load(const Exponent& other) {
    present = other.present;
    value = other.value;
    return (value < 0 ? ~value : value) >> (width - 1) == 0;
  }
};

// How many bits of two's complement hold every number from `least` to `most`.
int signed_bits(int least, int most);
inline int exponent_width(const WireType& type) {
  return signed_bits(type.min_exponent, type.max_exponent);
}

// A number in flight: significand * 2^(exponent - frac_bits). An infinity or a NaN has no exponent
// and the significand 0, and a NaN is never negative.
struct TermBits {
  Kind kind = Kind::kFinite;
  bool negative = false;
  int frac_bits = 0;  // like the widths, it belongs to the wire
  Exponent exponent;
  Bits significand;

  explicit TermBits(const WireType& type = {})
      : frac_bits(type.frac_bits), exponent(exponent_width(type)), significand(type.width()) {}
  TermBits(Kind term_kind, bool is_negative, Exponent scale = Exponent(), Bits digits = Bits())
      : kind(term_kind), negative(is_negative), exponent(scale), significand(std::move(digits)) {}

  static TermBits zero(bool is_negative) { return {Kind::kFinite, is_negative}; }
  static TermBits infinity(bool is_negative) { return {Kind::kInfinite, is_negative}; }
  static TermBits nan() { return {Kind::kNan, false}; }

  bool operator==(const TermBits&) const = default;

  bool is_nan() const { return kind == Kind::kNan; }
  bool is_infinite() const { return kind == Kind::kInfinite; }
  bool is_zero() const { return kind == Kind::kFinite && !significand.any(); }

  // Takes the value and keeps its own widths. False if the value does not fit.
  MMALAB_INLINE bool load(const TermBits& other) {
    kind = other.kind;
    negative = other.negative;
    const bool exponent_fits = exponent.load(other.exponent);
    return significand.load(other.significand) && exponent_fits;
  }
};

// A term as the RTL packs it: {kind, negative, has_exponent, exponent, significand}.
Bits packed(const TermBits& term);
TermBits unpacked(const Bits& bits, const WireType& type);

// To and from the numbers of the other engines.
Wide to_wide(const Bits& bits);
Term<Wide> to_term(const TermBits& term);
TermBits from_term(const Term<Wide>& term, const WireType& type);

std::ostream& operator<<(std::ostream& stream, const Exponent& exponent);
std::ostream& operator<<(std::ostream& stream, const TermBits& term);
// NAME, and beside it NAME_present.
void sc_trace(sc_core::sc_trace_file* file, const Exponent& exponent, const std::string& name);
// NAME.kind, NAME.negative, NAME.has_exponent, NAME.exponent and NAME.significand.
void sc_trace(sc_core::sc_trace_file* file, const TermBits& term, const std::string& name);

}  // namespace mmalab::sc
