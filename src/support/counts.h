// Cuts a count into parts of one size, of which the last may be short.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace mmalab {

template <std::integral Count>
constexpr Count parts_in(Count total, std::type_identity_t<Count> part) {
  return total / part + (total % part != 0 ? 1 : 0);
}

// The total with its last part filled.
constexpr std::size_t padded_to(std::size_t total, std::size_t part) {
  return parts_in(total, part) * part;
}

}  // namespace mmalab
