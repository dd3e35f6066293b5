// Makes a vector small enough to read, while it keeps some property.
#pragma once

#include <compare>
#include <functional>

#include "model/engine/engine.h"

namespace mmalab {

// Smaller is easier to read. The fields count in this order.
struct DotSize {
  int terms = 0;  // products and c that are not all zero bits
  int depth = 0;
  int fraction_ones = 0;
  int oddness = 0;  // minus signs, and the exponents' distances from 0

  // NOLINTNEXTLINE(modernize-use-nullptr): it objects to the code that the compiler writes
  auto operator<=>(const DotSize&) const = default;
};

// Here and below, `unit` only gives the formats.
DotSize size_of(const Unit& unit, const Dot& dot);

// Says for each vector of a batch whether it has the property.
using BatchTest = std::function<std::vector<bool>(std::span<const Dot>)>;

// Each of `dots` must have the property. `test` is called at most `most_rounds` times, with the
// candidates of all of them at once, since a call may start a device.
std::vector<Dot> shrink(const Unit& unit, std::vector<Dot> dots, const BatchTest& test,
                        int most_rounds = 100);

}  // namespace mmalab
