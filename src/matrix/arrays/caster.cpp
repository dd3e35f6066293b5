#include "matrix/arrays/caster.h"

#include "support/random.h"

namespace mmalab {
namespace {

// P3109 clamps where a format has no infinity. OCP and FNUZ give NaN, but as in IEEE 754 a finite
// value that is rounded toward zero stops at the largest one.
Overflow standard_overflow(const Format& format, const Term<std::uint64_t>& term, Rounding mode) {
  const bool is_p3109 = format.name.starts_with("binary");
  const bool toward_zero =
      mode == Rounding::kTowardZero || mode == (term.negative ? Rounding::kUp : Rounding::kDown);
  const bool clamps = is_p3109 || format.has_infinity || (toward_zero && term.is_finite());
  return clamps ? Overflow::kSatNone : Overflow::kInfinity;
}

}  // namespace

void CastRule::set_rounding(std::string_view name) {
  must_be_exact = lower_case(name) == "exact";
  if (must_be_exact) return;
  try {
    rounding = value_in(kRoundingNames, name);
  } catch (const Error& error) {
    throw Error(error.what(), ", exact");
  }
}

Rounding CastRule::rounding_for(const Format& format) const {
  return rounding.value_or(format.padding_bits > 0 ? Rounding::kTowardZero
                                                   : Rounding::kNearestEven);
}

Caster::Caster(const Format& format, const CastRule& rule) : rule_(rule) {
  if (rule.random_bits < 1 || rule.random_bits > 32)
    throw Error("random_bits must be from 1 to 32");
  encoder_.format = format;
  rounder_ = {.mode = rule.rounding_for(format),
              .flush = rule.flush,
              .signed_zero = true,
              .random_bits = rule.random_bits};
  if (format.is_integer()) return;
  rounder_.grid = grid_of(format);
  encoder_ = {rounder_.grid.type(), format, format.default_nan()};
  unbounded_ = rounder_;
  unbounded_.overflow = Overflow::kInfinity;
  unbounded_.grid.has_infinity = unbounded_.grid.has_nan = true;
}

Code Caster::cast(const Term<std::uint64_t>& term, int frac_bits, std::uint64_t position) {
  const Format& format = encoder_.format;
  ++counts.values;
  if (term.kind == Kind::kNan) {
    if (!format.has_nan()) throw Error("it is NaN, which ", format.name, " does not have");
    return encoder_.nan;
  }
  const std::uint64_t random = is_stochastic(rounder_.mode)
                                   ? random_at(rule_.seed, position) >> (64 - rule_.random_bits)
                                   : 0;
  if (format.is_integer()) return cast_to_integer(term, frac_bits, random);

  unbounded_.input.frac_bits = frac_bits;
  Term<std::uint64_t> result = round(unbounded_, term, random);
  if (!result.is_finite()) {
    rounder_.overflow = rule_.overflow.value_or(standard_overflow(format, term, rounder_.mode));
    result = saturate<std::uint64_t>(rounder_, term.negative, !term.is_finite());
    if (term.is_finite() || result.kind != Kind::kInfinite) count(counts.overflowed);
  } else if (result.is_zero()) {
    // A format without zero gives its least value instead.
    if (!format.has_zero || !term.is_zero())
      count(format.has_zero ? counts.flushed : counts.rounded);
  } else {
    const int lost_bits = normalise(unbounded_, term).lost_bits;
    if (lost_bits > 0 && low_bits(term.significand, lost_bits) != 0) count(counts.rounded);
    if (result.significand >> format.frac_bits == 0) ++counts.subnormal;
  }
  return encode(encoder_, result);
}

Code Caster::cast_to_integer(const Term<std::uint64_t>& term, int frac_bits, std::uint64_t random) {
  const Format& format = encoder_.format;
  const int lost_bits = frac_bits - term.exponent;
  const bool is_huge =
      !term.is_finite() || (!term.is_zero() && bit_length(term.significand) - lost_bits > 64);
  std::uint64_t magnitude = ~std::uint64_t{0};
  if (!is_huge && lost_bits <= 0) magnitude = shift_left(term.significand, -lost_bits);
  if (!is_huge && lost_bits > 0) {
    magnitude = shift_right(term.significand, lost_bits);
    magnitude += rounds_away(rounder_.mode, term.negative, (magnitude & 1) != 0, term.significand,
                             lost_bits, {rule_.random_bits, random});
  }
  const Code code = encode_integer(format, term.negative, magnitude, true);
  if (is_huge || decode(format, code).significand != magnitude) {
    count(counts.overflowed);
  } else if (lost_bits > 0 && low_bits(term.significand, lost_bits) != 0) {
    count(magnitude == 0 ? counts.flushed : counts.rounded);
  }
  return code;
}

void Caster::count(std::uint64_t& counter) const {
  if (rule_.must_be_exact) throw Error("it is not a value of ", encoder_.format.name);
  ++counter;
}

bool holds_values_of(const Format& wide, const Format& narrow) {
  if (wide == narrow) return true;
  if (wide.is_integer()) {
    return narrow.is_integer() && wide.integer_bits > narrow.integer_bits && wide.is_signed;
  }
  if (narrow.is_integer()) return wide.is_signed && narrow.integer_bits <= wide.precision();
  return (wide.is_signed || !narrow.is_signed) && wide.frac_bits >= narrow.frac_bits &&
         wide.max_exponent() >= narrow.max_exponent() &&
         wide.min_exponent() - wide.frac_bits <= narrow.min_exponent() - narrow.frac_bits;
}

}  // namespace mmalab
