#include "model/engine/engine.h"

namespace mmalab {

void require_shape(const Dot& dot, const std::optional<BlockScale>& scale) {
  if (dot.a.size() != dot.b.size()) {
    throw Error("a has ", dot.a.size(), " values and b has ", dot.b.size());
  }
  if (dot.a.empty()) throw Error("a and b have no values");
  const std::size_t scales = scale ? (dot.a.size() - 1) / scale->lanes + 1 : 0;
  if (dot.scale_a.size() != scales || dot.scale_b.size() != scales) {
    throw Error("K = ", dot.a.size(), " needs ", scales, " scales for a and as many for b, not ",
                dot.scale_a.size(), " and ", dot.scale_b.size());
  }
}

}  // namespace mmalab
