#include "vectors/values/real.h"

#include <gmpxx.h>

#include "model/blocks/decode.h"

namespace mmalab {

Real::Real(Precision precision) {
  mpfr_init2(value_, std::max<mpfr_prec_t>(precision.bits, MPFR_PREC_MIN));
  mpfr_set_zero(value_, 1);
}

Real::Real(const Term<Wide>& term, int frac_bits) : Real(Precision{bit_length(term.significand)}) {
  if (const int length = bit_length(term.significand); length <= 64) {
    mpfr_set_ui_2exp(value_, term.significand.limb(0), term.exponent - frac_bits, MPFR_RNDN);
  } else {
    mpz_class significand;
    for (int i = length / 64; i >= 0; --i)
      significand = (significand << 64) + term.significand.limb(i);
    mpfr_set_z_2exp(value_, significand.get_mpz_t(), term.exponent - frac_bits, MPFR_RNDN);
  }
  if (term.kind == Kind::kInfinite) mpfr_set_inf(value_, 1);
  if (term.kind == Kind::kNan) mpfr_set_nan(value_);
  if (term.negative) mpfr_neg(value_, value_, MPFR_RNDN);
}

Real::Real(const Format& format, Code code) : Real(decode<Wide>(format, code), format.frac_bits) {}

Real::Real(const Real& other) : Real(Precision{mpfr_min_prec(other.value_)}) {
  mpfr_set(value_, other.value_, MPFR_RNDN);
}

Real& Real::operator=(Real other) {
  mpfr_swap(value_, other.value_);
  return *this;
}

void Real::make_odd(int inexact) {
  if (inexact == 0 || mpfr_min_prec(value_) == mpfr_get_prec(value_)) return;
  (is_negative() ? mpfr_nextbelow : mpfr_nextabove)(value_);
}

std::optional<Real> Real::parse(const std::string& text) {
  // MPFR has spellings of its own, with @ or a NaN's payload, and skips leading blanks.
  const bool is_plain = !text.empty() && text.find_first_of("@( \t\n") == std::string::npos;
  const bool is_hex = text.find_first_of("xX") != std::string::npos;
  Real result(Precision{kStickyPrecision});
  char* end = nullptr;
  result.make_odd(mpfr_strtofr(result.value_, text.c_str(), &end, is_hex ? 16 : 10, MPFR_RNDZ));
  if (!is_plain || end != text.c_str() + text.size()) return std::nullopt;
  return result;
}

Real Real::operator-() const {
  Real negated = *this;
  mpfr_neg(negated.value_, value_, MPFR_RNDN);
  return negated;
}

Real Real::times_power_of_two(int exponent) const {
  Real scaled = *this;
  mpfr_mul_2si(scaled.value_, value_, exponent, MPFR_RNDN);
  return scaled;
}

Real operator+(const Real& x, const Real& y) {
  mpfr_prec_t bits = std::max(mpfr_min_prec(x.value_), mpfr_min_prec(y.value_));
  if (x.is_finite() && y.is_finite() && !x.is_zero() && !y.is_zero()) {
    bits = std::max(x.leading_exponent(), y.leading_exponent()) + 2 -
           std::min(x.lowest_exponent(), y.lowest_exponent());
  }
  Real sum(Real::Precision{bits});
  mpfr_add(sum.value_, x.value_, y.value_, MPFR_RNDN);
  return sum;
}

Real operator*(const Real& x, const Real& y) {
  Real product(Real::Precision{mpfr_min_prec(x.value_) + mpfr_min_prec(y.value_)});
  mpfr_mul(product.value_, x.value_, y.value_, MPFR_RNDN);
  return product;
}

Real operator/(const Real& x, const Real& y) {
  Real quotient(Real::Precision{Real::kStickyPrecision});
  quotient.make_odd(mpfr_div(quotient.value_, x.value_, y.value_, MPFR_RNDZ));
  return quotient;
}

bool operator==(const Real& x, const Real& y) {
  return (x.is_nan() && y.is_nan()) || mpfr_equal_p(x.value_, y.value_) != 0;
}

Real Real::rounded_up(int bits) const {
  Real above(Precision{bits});
  mpfr_set(above.value_, value_, MPFR_RNDU);
  return above;
}

Term<Wide> Real::term() const {
  if (is_nan()) return Term<Wide>::nan();
  if (!is_finite()) return Term<Wide>::infinity(is_negative());
  if (is_zero()) return Term<Wide>::zero(is_negative());
  Real narrow(Precision{kStickyPrecision});
  narrow.make_odd(mpfr_abs(narrow.value_, value_, MPFR_RNDZ));
  mpz_class bits;
  const mpfr_exp_t exponent = mpfr_get_z_2exp(bits.get_mpz_t(), narrow.value_);
  // Far beyond every format's range, and small enough for sums of exponents to fit an int.
  constexpr mpfr_exp_t kFarthest = 1 << 24;
  Term<Wide> result{Kind::kFinite, is_negative(), true,
                    static_cast<int>(std::clamp(exponent, -kFarthest, kFarthest))};
  for (int low = kStickyPrecision - 64; low >= 0; low -= 64) {
    result.significand = shift_left(result.significand, 64) + mpz_class(bits >> low).get_ui();
  }
  return result;
}

std::string Real::printed(const char* format, int digits) const {
  std::string text(mpfr_snprintf(nullptr, 0, format, digits, value_), ' ');
  mpfr_snprintf(text.data(), text.size() + 1, format, digits, value_);
  return text;
}

std::string Real::text(int digits) const {
  if (is_nan()) return "nan";
  const int most = std::max(digits, kShortDigits);
  const std::string cut = printed("%.*RZg", most);
  return cut == printed("%.*RYg", most) ? cut : "~" + printed("%.*RNg", digits);
}

std::string Real::text_toward(const char* format, int digits) const {
  const std::string nearest = text(digits);
  return nearest.front() == '~' ? printed(format, digits) : nearest;
}

std::string Real::hex_float() const {
  if (!is_finite()) return text();
  if (is_zero()) return is_negative() ? "-0x0p+0" : "0x0p+0";
  // MPFR picks the first hex digit freely, so the fraction is printed as an integer.
  const int digits = static_cast<int>(mpfr_min_prec(value_) + 2) / 4;
  mpz_class bits;
  mpfr_get_z(bits.get_mpz_t(), abs().times_power_of_two(4 * digits - leading_exponent()).value_,
             MPFR_RNDN);
  return concat(is_negative() ? "-" : "", "0x1", digits > 0 ? "." : "", bits.get_str(16).substr(1),
                leading_exponent() < 0 ? "p" : "p+", leading_exponent());
}

}  // namespace mmalab
