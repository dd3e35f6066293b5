#pragma once

#include "model/blocks/convert.h"
#include "support/random.h"

namespace mmalab::capture {

// A bell-shaped value, the sum of three uniform ones on (-1, 1), so with mean 0 and variance 1,
// rounded to nearest in a floating-point format. It is the same on every host.
inline Code draw_bell(const Format& format, RandomStream& random) {
  constexpr int kFracBits = 56;
  std::int64_t sum = -(std::int64_t{3} << kFracBits);
  for (int i = 0; i < 3; ++i) sum += static_cast<std::int64_t>(random.bits(kFracBits + 1));
  const Term<std::uint64_t> term{.negative = sum < 0,
                                 .has_exponent = true,
                                 .significand = static_cast<std::uint64_t>(sum < 0 ? -sum : sum)};
  return project(term, kFracBits, format, Rounding::kNearestEven, Overflow::kSatFinite);
}

inline std::vector<Code> draw_bells(const Format& format, std::size_t count, RandomStream& random) {
  std::vector<Code> codes(count);
  for (Code& code : codes) code = draw_bell(format, random);
  return codes;
}

}  // namespace mmalab::capture
