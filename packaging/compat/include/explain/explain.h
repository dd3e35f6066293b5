// 0.1.0 could also set several units side by side on one vector.
#pragma once

#include "designs/design.h"
#include "vectors/explain/explain.h"
#include "vectors/vector_source.h"

namespace mmalab {

inline std::string side_by_side_text(std::span<const NamedUnit> units, const Dot& dot) {
  std::vector<ExplainCase> cases;
  for (const NamedUnit& named : units) cases.push_back({named, dot});
  return side_by_side_text(cases);
}

}  // namespace mmalab
