// Exact binary numbers of any size, for reading and reporting values. No datapath uses them.
#pragma once

#include <mpfr.h>

#include <string>

#include "model/formats/format.h"
#include "model/formats/term.h"

namespace mmalab {

// Sums and products lose nothing. Infinities, NaN and zero signs follow IEEE 754.
class Real {
 public:
  Real() : Real(Precision{1}) {}
  Real(const Term<Wide>& term, int frac_bits);
  Real(const Format& format, Code code);
  Real(const Real& other);
  Real& operator=(Real other);
  ~Real() { mpfr_clear(value_); }

  // A decimal number, a hex float, inf or nan; nothing for other text. A number with more than
  // kStickyPrecision bits is rounded to odd, so that rounding it again is rounding it once.
  static std::optional<Real> parse(const std::string& text);
  // whole * 2^exponent.
  static Real of(const Wide& whole, int exponent = 0) {
    return {Term<Wide>{.exponent = exponent, .significand = whole}, 0};
  }

  bool is_nan() const { return mpfr_nan_p(value_) != 0; }
  bool is_finite() const { return mpfr_number_p(value_) != 0; }
  bool is_zero() const { return mpfr_zero_p(value_) != 0; }
  bool is_negative() const { return !is_nan() && mpfr_signbit(value_) != 0; }
  // floor(log2 |value|) of a finite value that is not zero.
  int leading_exponent() const { return static_cast<int>(mpfr_get_exp(value_)) - 1; }

  Real operator-() const;
  Real abs() const { return is_negative() ? -*this : *this; }
  Real times_power_of_two(int exponent) const;
  friend Real operator+(const Real& x, const Real& y);
  friend Real operator-(const Real& x, const Real& y) { return x + -y; }
  friend Real operator*(const Real& x, const Real& y);
  // The one inexact operation: rounded to odd at kStickyPrecision bits.
  friend Real operator/(const Real& x, const Real& y);
  // The zeros are equal, and so are all NaNs.
  friend bool operator==(const Real& x, const Real& y);
  friend bool operator<(const Real& x, const Real& y) { return mpfr_less_p(x.value_, y.value_); }

  // The least number of so many bits, and the least double, that is not below this one.
  Real rounded_up(int bits) const;
  double double_above() const { return mpfr_get_d(value_, MPFR_RNDU); }
  double double_below() const { return mpfr_get_d(value_, MPFR_RNDD); }

  // A term without fraction bits that every rounder treats as it would treat this value.
  Term<Wide> term() const;
  // In decimal, exactly if that takes at most kShortDigits significant digits, or `digits`.
  // Otherwise it is rounded to `digits` and starts with ~.
  std::string text(int digits = 6) const;
  // The same without the ~, and never below the value, or never above it.
  std::string text_above(int digits) const { return text_toward("%.*RUg", digits); }
  std::string text_below(int digits) const { return text_toward("%.*RDg", digits); }
  // Such as -0x1.8p-3; exact.
  std::string hex_float() const;

 private:
  // Above the widest significand, the most random bits, and a guard bit.
  static constexpr int kStickyPrecision = 192;
  static constexpr int kShortDigits = 10;

  struct Precision {
    mpfr_prec_t bits;
  };
  explicit Real(Precision precision);
  // Finishes a rounding toward zero, whose ternary value is `inexact`, as a rounding to odd.
  void make_odd(int inexact);
  mpfr_exp_t lowest_exponent() const { return mpfr_get_exp(value_) - mpfr_min_prec(value_); }
  std::string printed(const char* format, int digits) const;
  std::string text_toward(const char* format, int digits) const;

  mpfr_t value_;
};

}  // namespace mmalab
