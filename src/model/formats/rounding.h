// The rounding and overflow rules of IEEE P3109 (Interim Report 4.0), and the GPUs' own.
#pragma once

#include <array>
#include <cstdint>

#include "model/formats/wide.h"
#include "support/names.h"

namespace mmalab {

enum class Rounding {
  kTowardZero,
  kNearestEven,
  kNearestAway,
  kUp,
  kDown,
  kToOdd,
  kStochasticA,
  kStochasticB,
  kStochasticC,
};
inline constexpr std::array<Named<Rounding>, 9> kRoundingNames{{
    {"rz", Rounding::kTowardZero},
    {"rne", Rounding::kNearestEven},
    {"rna", Rounding::kNearestAway},
    {"ru", Rounding::kUp},
    {"rd", Rounding::kDown},
    {"rto", Rounding::kToOdd},
    {"sra", Rounding::kStochasticA},
    {"srb", Rounding::kStochasticB},
    {"src", Rounding::kStochasticC},
}};

constexpr bool is_stochastic(Rounding mode) {
  return mode >= Rounding::kStochasticA;
}

// What becomes of a rounded value beyond the largest finite one.
enum class Overflow {
  kInfinity,      // infinity in every rounding mode; without one NaN; without that the largest
  kSatNone,       // IEEE 754: infinity, unless the mode rounds toward zero there
  kSatFinite,     // the largest finite value, for infinite terms too
  kSatPropagate,  // the largest finite value, but infinite terms stay
  kSatNone41,     // as Interim Report 4.1 is said to have it: NaN where there is no infinity
};
inline constexpr std::array<Named<Overflow>, 5> kOverflowNames{{
    {"infinity", Overflow::kInfinity},
    {"sat-none", Overflow::kSatNone},
    {"sat-finite", Overflow::kSatFinite},
    {"sat-propagate", Overflow::kSatPropagate},
    {"sat-none-4.1", Overflow::kSatNone41},
}};

// Which results count as below the least normal value, for flushing.
enum class Tininess {
  kOnGrid,          // the ordinary rounding gives a subnormal
  kBeforeRounding,  // the exact value is below it
  kAfterRounding,   // the value, rounded to full precision with an unbounded exponent, is below it
};
inline constexpr std::array<Named<Tininess>, 3> kTininessNames{{
    {"grid", Tininess::kOnGrid},
    {"before", Tininess::kBeforeRounding},
    {"after", Tininess::kAfterRounding},
}};

// A stochastic mode's random integer: 0 <= value < 2^bits, with 1 <= bits <= 32.
struct RandomBits {
  int bits = 0;
  std::uint64_t value = 0;
};

// Whether `magnitude`, on losing its `lost_bits` >= 1 lowest bits, gains one in the last place
// kept. `odd` is the parity of the neighbour nearer to zero.
template <typename Word>
bool rounds_away(Rounding mode, bool negative, bool odd, const Word& magnitude, int lost_bits,
                 RandomBits random = {}) {
  if (mode == Rounding::kTowardZero) return false;
  // `head` is the top of the lost part: its guard bit, below as many bits as are random.
  const int head_bits = (is_stochastic(mode) ? random.bits : 0) + 1;
  const int tail_bits = lost_bits - head_bits;
  const Word lost = low_bits(magnitude, lost_bits);
  const std::uint64_t head =
      tail_bits >= 0 ? low_word(shift_right(lost, tail_bits)) : low_word(lost) << -tail_bits;
  const bool guard = (head & 1) != 0;
  const bool sticky = tail_bits > 0 && low_bits(lost, tail_bits) != 0;
  const auto carries = [&](std::uint64_t top) { return (top + random.value) >> random.bits != 0; };
  switch (mode) {
    case Rounding::kNearestEven:
      return guard && (sticky || odd);
    case Rounding::kNearestAway:
      return guard;
    case Rounding::kUp:
      return (guard || sticky) && !negative;
    case Rounding::kDown:
      return (guard || sticky) && negative;
    case Rounding::kToOdd:
      return (guard || sticky) && !odd;
    case Rounding::kStochasticA:
      return carries(head >> 1);
    case Rounding::kStochasticB:
      return carries((head >> 1) + (guard ? 1 : 0));
    case Rounding::kStochasticC:
      return carries((head >> 1) + (guard && (sticky || (head & 2) != 0) ? 1 : 0));
    case Rounding::kTowardZero:
      break;
  }
  return false;
}

}  // namespace mmalab
