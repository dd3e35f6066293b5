// Quantisation along an array's last axis, by a library's recipe or by scales that are given.
#pragma once

#include "matrix/scaling/quantise.h"
#include "matrix/scaling/recipes.h"

namespace mmalab {

struct QuantiseRequest {
  Format element;
  std::optional<BlockScale> scale;  // nothing for fp8 with fp32 factors
  std::string recipe;               // empty for the default of its family
  // In place of those that the recipe would choose, with K last: one for each block or group.
  std::optional<Array> scales;
  std::optional<Array> factor;  // NVFP4's one number, as the recipe keeps it
  CastRule rule;
};

// The recipe that the request means. Throws Error if it does not suit the kind of scale.
const ScaleRecipe& recipe_for(const QuantiseRequest& request);

// For fp8, the result's `scales` are empty, and its factor has a value for each group.
Quantised quantise(const Array& source, const QuantiseRequest& request,
                   const Heartbeat& heartbeat = nullptr);

}  // namespace mmalab
