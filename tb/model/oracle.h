// Expected values from MPFR and from the rules of P3109's Interim Report 4.0. Nothing here calls
// the rounder that it judges. Values are doubles, so formats must lie inside a double's range.
#pragma once

#include <mpfr.h>

#include <cmath>
#include <limits>

#include "model/blocks/value.h"
#include "model/formats/rounding.h"

namespace mmalab::oracle {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::array kDeterministicModes{Rounding::kTowardZero,  Rounding::kNearestEven,
                                                Rounding::kNearestAway, Rounding::kUp,
                                                Rounding::kDown,        Rounding::kToOdd};

class Mpfr {
 public:
  explicit Mpfr(mpfr_prec_t precision, double value = 0) {
    mpfr_init2(value_, precision);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  ~Mpfr() { mpfr_clear(value_); }
  Mpfr(const Mpfr&) = delete;
  Mpfr& operator=(const Mpfr&) = delete;

  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

// One of MPFR's own modes, with the format's subnormals and no upper limit on the exponent.
inline void round_natively(mpfr_ptr result, mpfr_ptr x, const Format& format, mpfr_rnd_t mode) {
  const int inexact = mpfr_set(result, x, mode);
  const mpfr_exp_t usual = mpfr_get_emin();
  mpfr_set_emin(2 - format.bias - format.frac_bits);
  mpfr_subnormalize(result, mpfr_check_range(result, inexact, mode), mode);
  mpfr_set_emin(usual);
}

// The report's parity, which for one bit of precision is that of the code.
inline bool is_even(mpfr_ptr value, const Format& format) {
  if (mpfr_zero_p(value) != 0) return true;
  const long leading = mpfr_get_exp(value) - 1;
  if (format.frac_bits == 0) return (leading + format.bias) % 2 == 0;
  const long last_place = std::max<long>(leading, 1 - format.bias) - format.frac_bits;
  return leading - mpfr_min_prec(value) + 1 > last_place;
}

// The modes that MPFR lacks choose between its two neighbours of x.
inline void round_unbounded(mpfr_ptr result, mpfr_ptr x, const Format& format, Rounding mode) {
  mpfr_rnd_t native = mode == Rounding::kUp ? MPFR_RNDU : MPFR_RNDD;
  if (mode == Rounding::kTowardZero || mpfr_regular_p(x) == 0) {
    native = MPFR_RNDZ;
  } else if (mode == Rounding::kNearestEven && format.frac_bits > 0) {
    native = MPFR_RNDN;
  } else if (mode != Rounding::kUp && mode != Rounding::kDown) {
    Mpfr inner(format.precision());
    Mpfr middle(format.precision() + 2);
    round_natively(inner.get(), x, format, MPFR_RNDZ);
    round_natively(result, x, format, MPFR_RNDA);
    mpfr_add(middle.get(), inner.get(), result, MPFR_RNDN);
    mpfr_div_2ui(middle.get(), middle.get(), 1, MPFR_RNDN);
    const int side = mpfr_cmpabs(x, middle.get());
    const bool even = is_even(inner.get(), format);
    const bool tie_away = mode == Rounding::kNearestAway || !even;
    const bool away = mode == Rounding::kToOdd ? even : side > 0 || (side == 0 && tie_away);
    native = away ? MPFR_RNDA : MPFR_RNDZ;
  }
  round_natively(result, x, format, native);
}

inline double largest_value(const Format& format) {
  return to_double(format, format.code_of(false, format.max_finite_magnitude()));
}

// The report's saturation table, cell by cell. `z` is the rounded value.
inline double saturated(mpfr_ptr z, const Format& format, Rounding mode, Overflow rule) {
  const double hi = largest_value(format);
  const double lo = format.is_signed ? -hi : 0;
  if (mpfr_nan_p(z) != 0) return kNan;
  if (mpfr_cmp_d(z, lo) >= 0 && mpfr_cmp_d(z, hi) <= 0) return mpfr_get_d(z, MPFR_RNDN);

  const bool above = mpfr_sgn(z) > 0;
  const bool is_unsigned = !format.is_signed;
  const double top = format.has_infinity ? kInfinity : hi;
  const double bottom = format.has_infinity && format.is_signed ? -kInfinity : lo;
  if (rule == Overflow::kSatFinite) return above ? hi : lo;
  if (rule == Overflow::kInfinity) {
    // Not in the report: the GPUs' rule.
    const double end = above ? top : bottom;
    return std::isinf(end) || !format.has_nan() ? end : kNan;
  }
  if (rule == Overflow::kSatNone41) {
    const Rounding inward = above ? Rounding::kDown : Rounding::kUp;
    if (mpfr_inf_p(z) == 0 && (mode == Rounding::kTowardZero || mode == inward)) {
      return above ? hi : lo;
    }
    return saturated(z, format, mode, Overflow::kInfinity);
  }
  if (mpfr_inf_p(z) != 0) {
    if (above) return top;
    return rule == Overflow::kSatNone && is_unsigned ? kNan : bottom;
  }
  if (rule == Overflow::kSatPropagate) return above ? hi : lo;
  if (mode == Rounding::kTowardZero) return above ? hi : lo;
  if (above) {
    const bool stays = mode == Rounding::kDown || (mode == Rounding::kToOdd && is_unsigned);
    return stays ? hi : top;
  }
  if (mode == Rounding::kUp) return lo;
  return is_unsigned ? kNan : bottom;
}

inline double projected(mpfr_ptr x, const Format& format, Rounding mode, Overflow rule) {
  Mpfr z(format.precision());
  round_unbounded(z.get(), x, format, mode);
  const double value = saturated(z.get(), format, mode, rule);
  return value == 0 && !format.has_negative_zero() ? 0 : value;
}

// Zero signs count, and all NaNs are alike.
inline bool is_same(double x, double y) {
  return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}

}  // namespace mmalab::oracle
