// Codes of any format, integers too, from a sign, a size and a pattern of bits.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "model/formats/format.h"
#include "support/random.h"

namespace mmalab {

// Exponents of a value's leading one, with both ends included.
struct ExponentRange {
  int low = 0;
  int high = 0;

  bool empty() const { return low > high; }
  bool holds(int exponent) const { return exponent >= low && exponent <= high; }
  int clamp(int exponent) const { return std::clamp(exponent, low, high); }

  // The sums of one exponent from each, and the exponents in both.
  friend ExponentRange operator+(ExponentRange x, ExponentRange y) {
    return {x.low + y.low, x.high + y.high};
  }
  friend ExponentRange operator&(ExponentRange x, ExponentRange y) {
    return {std::max(x.low, y.low), std::min(x.high, y.high)};
  }
};

ExponentRange normal_range(const Format& format);
// With the subnormals.
ExponentRange finite_range(const Format& format);
// The most bits that can follow a leading one.
int fraction_width(const Format& format);

// The finite code, never zero, that is nearest to 1.fraction * 2^exponent on the side of zero.
// `fraction` starts at bit 63. An unsigned format ignores the sign.
Code code_near(const Format& format, bool negative, int exponent, std::uint64_t fraction = 0);
Code zero_code(const Format& format, bool negative);
// The same code, if the format has no such value.
Code negated_code(const Format& format, Code code);
// Of the leading one; nothing for an integer, a zero, an infinity or a NaN.
std::optional<int> exponent_of(const Format& format, Code code);
// code * 2^shift, or as near as the format allows. A code without an exponent stays as it is.
Code scaled_code(const Format& format, Code code, int shift);

// The bits after the leading one.
enum class Pattern { kZeros, kShort, kOneBit, kOnes, kRandom };
// To pick from: kRandom comes up twice as often.
inline constexpr std::array kAllPatterns{Pattern::kZeros, Pattern::kShort,  Pattern::kOneBit,
                                         Pattern::kOnes,  Pattern::kRandom, Pattern::kRandom};
std::uint64_t draw_fraction(const Format& format, Pattern pattern, RandomStream& random);

// An infinity, a NaN, a zero or an end of a range: whichever of them the format has.
Code draw_special(const Format& format, RandomStream& random);

}  // namespace mmalab
