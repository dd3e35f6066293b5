// Rounds values into one format, and counts what that does to them.
#pragma once

#include "model/blocks/convert.h"
#include "model/blocks/holds.h"

namespace mmalab {

// How a user's values become a unit's operands.
struct CastRule {
  // Without one: to nearest even, but toward zero for tf32, whose unit drops the bits itself.
  std::optional<Rounding> rounding;
  // Without one: NaN for OCP E4M3 and FNUZ, as their standards have it, and otherwise sat-none.
  std::optional<Overflow> overflow;
  bool must_be_exact = false;
  bool flush = false;  // subnormal results become zeros
  int random_bits = 16;
  std::uint64_t seed = 0;

  // A rounding mode's name, or "exact".
  void set_rounding(std::string_view name);
  Rounding rounding_for(const Format& format) const;

  bool operator==(const CastRule&) const = default;
};

// A value that changes counts once: as overflowed, or else flushed, or else rounded.
struct CastCounts {
  std::uint64_t values = 0;
  std::uint64_t rounded = 0;
  std::uint64_t flushed = 0;  // became zero
  std::uint64_t overflowed = 0;
  std::uint64_t subnormal = 0;  // among the results

  std::uint64_t changed() const { return rounded + flushed + overflowed; }
};

struct CastValue {
  // Underflow gives zero, or the least value of a format that has none.
  enum class Change { kNone, kRounded, kUnderflowed, kOverflowed };

  Code code = 0;
  Change change = Change::kNone;
  bool is_subnormal = false;
};

class Caster {
 public:
  Caster(const Format& format, const CastRule& rule);

  // The significand has `frac_bits`. Integers are clamped. Throws Error for a NaN that the format
  // lacks.
  template <typename Word>
  CastValue convert(const Term<Word>& term, int frac_bits, std::uint64_t random);

  // Converts and counts; `position` keys stochastic rounding. Throws Error too for any change if
  // the rule allows none.
  Code cast(const Term<std::uint64_t>& term, int frac_bits, std::uint64_t position = 0);

  CastCounts counts;

 private:
  template <typename Word>
  CastValue to_integer(const Term<Word>& term, int frac_bits, std::uint64_t random) const;
  Overflow overflow_for(bool negative, bool is_finite) const;

  CastRule rule_;
  Encoder encoder_;
  Rounder rounder_;
  Rounder unbounded_;  // gives infinity for every overflow, which the rule may hide
  bool is_p3109_;
};

}  // namespace mmalab
