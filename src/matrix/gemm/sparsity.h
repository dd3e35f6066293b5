// Structured sparsity: a sparse instruction is the dense unit on the products that A stores.
#pragma once

#include "matrix/arrays/array.h"
#include "model/designs/select.h"

namespace mmalab {

struct StoredOperand {
  Array codes;   // half of K, in whole groups
  Array places;  // the k of each, as uint32
};

// `pruned` holds codes of unit.a, with K last. Each group keeps 2 of 4 values, or 1 of 2 in tf32,
// or 2 pairs of 4 on the units for scaled fp4. Throws Error with the place of a group that has
// more.
StoredOperand stored_operand(const Array& pruned, const Unit& unit);

// A sparse query's scale may count K, as in ue8m0/64, where no design has a unit with such lanes.
UnitQuery with_stored_lanes(std::span<const Design> designs, UnitQuery query);

}  // namespace mmalab
