#include "model/blocks/caster.h"

#include "support/random.h"

namespace mmalab {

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

Caster::Caster(const Format& format, const CastRule& rule)
    : rule_(rule), is_p3109_(format.name.starts_with("binary") && find_format(format.name)) {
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

// P3109 clamps where a format has no infinity. OCP and FNUZ give NaN, but as in IEEE 754 a finite
// value that is rounded toward zero stops at the largest one.
Overflow Caster::overflow_for(bool negative, bool is_finite) const {
  const bool toward_zero = rounder_.mode == Rounding::kTowardZero ||
                           rounder_.mode == (negative ? Rounding::kUp : Rounding::kDown);
  const bool clamps = is_p3109_ || encoder_.format.has_infinity || (toward_zero && is_finite);
  return rule_.overflow.value_or(clamps ? Overflow::kSatNone : Overflow::kInfinity);
}

template <typename Word>
CastValue Caster::convert(const Term<Word>& term, int frac_bits, std::uint64_t random) {
  using enum CastValue::Change;
  const Format& format = encoder_.format;
  if (term.kind == Kind::kNan) {
    if (!format.has_nan()) throw Error("it is NaN, which ", format.name, " does not have");
    return {encoder_.nan};
  }
  if (format.is_integer()) return to_integer(term, frac_bits, random);

  unbounded_.input.frac_bits = frac_bits;
  const Term<Word> result = round(unbounded_, term, random);
  // Without a zero to round to, every negative value lies below the range.
  if (!result.is_finite() || (!format.has_zero && term.negative && !term.is_zero())) {
    rounder_.overflow = overflow_for(term.negative, term.is_finite());
    const auto limit = saturate<std::uint64_t>(rounder_, term.negative, !term.is_finite());
    const bool stays_infinite = !term.is_finite() && limit.kind == Kind::kInfinite;
    return {encode(encoder_, limit), stays_infinite ? kNone : kOverflowed};
  }
  const Code code = encode(encoder_, result);
  if (result.is_zero()) return {code, format.has_zero && term.is_zero() ? kNone : kUnderflowed};
  const int lost_bits = normalise(unbounded_, term).lost_bits;
  return {code, lost_bits > 0 && low_bits(term.significand, lost_bits) != 0 ? kRounded : kNone,
          !bit_at(result.significand, format.frac_bits)};
}

template <typename Word>
CastValue Caster::to_integer(const Term<Word>& term, int frac_bits, std::uint64_t random) const {
  using enum CastValue::Change;
  const Format& format = encoder_.format;
  const int lost_bits = frac_bits - term.exponent - format.frac_bits;
  bool is_huge =
      !term.is_finite() || (!term.is_zero() && bit_length(term.significand) - lost_bits > 64);
  std::uint64_t magnitude = lost_bits > 0 ? low_word(shift_right(term.significand, lost_bits))
                                          : shift_left(low_word(term.significand), -lost_bits);
  const bool is_inexact = lost_bits > 0 && low_bits(term.significand, lost_bits) != 0;
  if (is_inexact && rounds_away(rounder_.mode, term.negative, (magnitude & 1) != 0,
                                term.significand, lost_bits, {rule_.random_bits, random})) {
    is_huge |= ++magnitude == 0;
  }
  const Code code = encode_integer(format, term.negative, is_huge ? ~Code{0} : magnitude, true);
  if (is_huge || decode(format, code).significand != magnitude) return {code, kOverflowed};
  return {code, !is_inexact ? kNone : magnitude == 0 ? kUnderflowed : kRounded};
}

template CastValue Caster::convert(const Term<Wide>&, int, std::uint64_t);

Code Caster::cast(const Term<std::uint64_t>& term, int frac_bits, std::uint64_t position) {
  using enum CastValue::Change;
  const std::uint64_t random = is_stochastic(rounder_.mode)
                                   ? random_at(rule_.seed, position) >> (64 - rule_.random_bits)
                                   : 0;
  const auto [code, change, is_subnormal] = convert(term, frac_bits, random);
  if (change != kNone && rule_.must_be_exact) {
    throw Error("it is not a value of ", encoder_.format.name);
  }
  const bool is_flushed = change == kUnderflowed && encoder_.format.has_zero;
  ++counts.values;
  counts.subnormal += is_subnormal ? 1 : 0;
  if (change != kNone) {
    ++(change == kOverflowed ? counts.overflowed : is_flushed ? counts.flushed : counts.rounded);
  }
  return code;
}

}  // namespace mmalab
