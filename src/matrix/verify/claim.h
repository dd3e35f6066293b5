// Where a claim's elements lie in D. A printout may leave some out.
#pragma once

#include "matrix/verify/verify.h"

namespace mmalab {

class Claim {
 public:
  // The array outlives the claim. Throws Error unless it has D's shape, axes of length 1 aside.
  Claim(const Array& values, const Shape& d_shape);

  // The indices in D that the options ask to check, ascending; nothing for all of D.
  std::optional<std::vector<std::size_t>> scope(const CheckOptions& options) const;
  // The claimed code at an index of D, which the claim shows.
  Code at(std::size_t flat) const;
  // The claim's elements at those indices.
  Array part(std::span<const std::size_t> flats) const;

 private:
  struct Axis {
    std::size_t shown;
    std::size_t length;
    std::size_t gap;  // shown elements before those left out
  };

  std::size_t moved(std::size_t index, bool into_d) const;

  const Array& values_;
  std::vector<Axis> axes_;  // the last first
};

// At most `count` of the scope's indices, chosen by the seed. D has `total` elements.
std::vector<std::size_t> sample_within(const std::optional<std::vector<std::size_t>>& scope,
                                       std::size_t total, std::size_t count, std::uint64_t seed);

// Whether `shown` is `value` written to as many digits as `shown` itself needs. NumPy prints the
// fewest that tell a value from its neighbours, so their count varies within one array.
bool agrees_in_own_digits(double value, double shown);

// Whether the format has a value for each of the claim's, or for text one that could print so.
bool could_be_in(const Format& format, const Array& claimed);

}  // namespace mmalab
