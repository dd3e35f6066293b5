// Some elements of a multi-word or Ozaki product, at a cost that follows their number.
#pragma once

#include "matrix/emulation/emulated_product.h"

namespace mmalab {

// In elements of a whole product, since its row and column are split for it alone.
inline constexpr std::size_t kCostOfALoneEmulatedElement = 256;

// D, of which only the elements at `flats` need be right. All are computed if that is cheaper, or
// if an element depends on more than its own row and column.
Array emulated_sample(const Operands& operands, std::span<const std::size_t> flats,
                      const EmulationMethod& method, const Unit& unit, const Schedule& schedule,
                      const GemmOptions& options);

}  // namespace mmalab
