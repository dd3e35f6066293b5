#include "matrix/gemm/sparsity.h"

#include <algorithm>
#include <array>

#include "matrix/arrays/conversion.h"
#include "model/blocks/decode.h"
#include "model/designs/spelling.h"
#include "support/counts.h"

namespace mmalab {

StoredOperand stored_operand(const Array& pruned, const Unit& unit) {
  // A group has `slots` of `width` values each, and half of the slots are stored.
  const std::size_t slots = unit.a.bits() == 32 ? 2 : 4;
  const std::size_t width = unit.wiring == Wiring::kScaled4 ? 2 : 1;
  const std::size_t group = slots * width;
  Shape shape = pruned.shape;
  shape.back() = padded_to(pruned.columns(), group) / 2;
  ArrayBuilder codes(shape, unit.a);
  ArrayBuilder places(shape, format_named("uint32"));
  std::size_t next = 0;
  const auto store_run = [&](std::size_t row, std::size_t first, std::span<Code> run) {
    for (std::size_t start = 0; start < run.size(); start += group) {
      const std::span<Code> values = run.subspan(start, std::min(group, run.size() - start));
      std::array<bool, 4> is_used{};
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!decode(unit.a, values[i]).is_zero()) is_used[i / width] = true;
      }
      std::ptrdiff_t spare =
          static_cast<std::ptrdiff_t>(slots / 2) - std::ranges::count(is_used, true);
      if (spare < 0) {
        throw Error(pruned.name, " is not pruned: in row ", row, ", more than ", slots / 2,
                    " of the ", slots, width == 1 ? " values" : " pairs",
                    " from k = ", first + start, " on are not zero");
      }
      for (std::size_t slot = 0; slot < slots; ++slot) {
        if (!is_used[slot] && spare-- <= 0) continue;
        for (std::size_t i = slot * width; i < (slot + 1) * width; ++i, ++next) {
          codes.set(next, i < values.size() ? values[i] : 0);
          places.set(next, first + start + i);
        }
      }
    }
  };
  for_each_run(pruned, nullptr, store_run, group);
  return {std::move(codes).finish(pruned.name), std::move(places).finish(pruned.name)};
}

UnitQuery with_stored_lanes(std::span<const Design> designs, UnitQuery query) {
  if (query.scale.empty() || query.scale == "none") return query;
  const auto spelling = parse_spelling(query.instr);
  if (!query.sparse && !(spelling && spelling->is_sparse)) return query;
  BlockScale scale = parse_scale(query.scale, designs.front().formats);
  for (const Design& design : designs) {
    for (const UnitFamily& family : design.families) {
      if (std::ranges::count(family.scales, scale) > 0) return query;
    }
  }
  if (scale.lanes % 2 != 0) return query;
  scale.lanes /= 2;
  query.scale = scale_text(scale);
  return query;
}

}  // namespace mmalab
