#include "sc/signals/term_bits.h"

namespace mmalab::sc {
namespace {

constexpr int kKindBits = 2;
constexpr int kFlagBits = kKindBits + 2;

}  // namespace

int signed_bits(int least, int most) {
  const int reach = std::max({most, -least - 1, 0});
  return reach == 0 ? 1 : unsigned_bits(reach) + 1;
}

Bits packed(const TermBits& term) {
  const Exponent& exponent = term.exponent;
  const std::uint64_t flags = static_cast<std::uint64_t>(term.kind) << 2 |
                              (term.negative ? 2U : 0U) | (exponent.present ? 1U : 0U);
  const Bits head(kFlagBits + exponent.width,
                  flags << exponent.width | Bits(exponent.width, exponent.value).word());
  const Bits top = head.padded(term.significand.width());
  return top | term.significand.resized(top.width());
}

TermBits unpacked(const Bits& bits, const WireType& type) {
  TermBits term(type);
  const Bits exponent = bits.slice(type.width(), term.exponent.width);
  const Bits flags = bits.slice(type.width() + exponent.width(), kFlagBits);
  term.load({flags[3]   ? Kind::kNan
             : flags[2] ? Kind::kInfinite
                        : Kind::kFinite,
             flags[1],
             {flags[0], static_cast<int>(exponent.sign_extended(64).word())},
             bits.resized(type.width())});
  return term;
}

Wide to_wide(const Bits& bits) {
  Wide number;
  for (int i = (bits.width() - 1) / 64; i >= 0; --i)
    number = shift_left(number, 64) + bits.word(64 * i);
  return number;
}

Term<Wide> to_term(const TermBits& term) {
  return {term.kind, term.negative, term.exponent.present, term.exponent.value,
          to_wide(term.significand)};
}

TermBits from_term(const Term<Wide>& term, const WireType& type) {
  Bits significand(type.width());
  for (int i = (type.width() - 1) / 64; i >= 0; --i) {
    significand = significand << 64 | Bits(type.width(), term.significand.limb(i));
  }
  TermBits bits(type);
  bits.load({term.kind, term.negative, {term.has_exponent, term.exponent}, significand});
  return bits;
}

std::ostream& operator<<(std::ostream& stream, const Exponent& exponent) {
  return stream << (exponent.present ? std::to_string(exponent.value) : "none");
}

std::ostream& operator<<(std::ostream& stream, const TermBits& term) {
  if (term.is_nan()) return stream << "nan";
  stream << (term.negative ? "-" : "+");
  if (term.is_infinite()) return stream << "inf";
  return stream << term.significand << " with the exponent " << term.exponent;
}

void sc_trace(sc_core::sc_trace_file* file, const Exponent& exponent, const std::string& name) {
  sc_core::sc_trace(file, exponent.value, name, exponent.width);
  sc_core::sc_trace(file, exponent.present, name + "_present");
}

void sc_trace(sc_core::sc_trace_file* file, const TermBits& term, const std::string& name) {
  sc_core::sc_trace(file, reinterpret_cast<const unsigned char&>(term.kind), name + ".kind",
                    kKindBits);
  sc_core::sc_trace(file, term.negative, name + ".negative");
  sc_core::sc_trace(file, term.exponent.present, name + ".has_exponent");
  sc_core::sc_trace(file, term.exponent.value, name + ".exponent", term.exponent.width);
  sc_trace(file, term.significand, name + ".significand");
}

}  // namespace mmalab::sc
