#include "model/engine/engine.h"

#include "support/counts.h"

namespace mmalab {

void require_shape(const Dot& dot, const std::optional<BlockScale>& scale) {
  if (dot.a.size() != dot.b.size()) {
    throw Error("a has ", dot.a.size(), " values and b has ", dot.b.size());
  }
  if (dot.a.empty()) throw Error("a and b have no values");
  const std::size_t scales = scale ? parts_in(dot.a.size(), scale->lanes) : 0;
  if (scale && scale->operands != Scaled::kBoth) {
    const bool is_a = scale->scales_a();
    if (dot.scale_a.size() == (is_a ? scales : 0) && dot.scale_b.size() == (is_a ? 0 : scales))
      return;
    throw Error("K = ", dot.a.size(), " needs ", is_a ? scales : 0, " scales for a and ",
                is_a ? 0 : scales, " for b, not ", dot.scale_a.size(), " and ", dot.scale_b.size());
  }
  if (dot.scale_a.size() != scales || dot.scale_b.size() != scales) {
    throw Error("K = ", dot.a.size(), " needs ", scales, " scales for a and as many for b, not ",
                dot.scale_a.size(), " and ", dot.scale_b.size());
  }
}

std::vector<Code> results_of(Engine& engine, std::span<const Dot> dots) {
  std::vector<Code> d(dots.size());
  engine.evaluate(dots, d);
  return d;
}

}  // namespace mmalab
