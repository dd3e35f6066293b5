// A few vectors that tell a unit from each of its neighbours.
#pragma once

#include "bounds/tolerance.h"

namespace mmalab {

struct KitRequest {
  BoundQuestion domain;                // the unit, the largest K, and whether there is a c
  std::optional<Tolerance> tolerance;  // without it, d must be the unit's
  std::uint64_t search = 0;            // vectors to try on a change that no row catches
};

struct KitRow {
  Row row;
  std::string label;
};

struct KitChange {
  std::string name;  // such as "rounding=rz"
  Unit unit;
  bool is_admitted = false;            // its bound lies within the tolerance
  std::vector<std::size_t> caught_by;  // indices of rows
};

struct KitVectors {
  std::vector<KitRow> rows;
  std::vector<KitChange> changes;
};

// The same on every run.
KitVectors choose_kit_vectors(const KitRequest& request);

}  // namespace mmalab
