#include "matrix/gemm/sides.h"

#include "matrix/arrays/some_lines.h"
#include "matrix/scaling/layouts.h"
#include "matrix/scaling/sampled.h"
#include "support/counts.h"

namespace mmalab {
namespace {

// A factor with one axis runs along M, or along N.
Array factors_depth_last(const Array& factors, const Operands& operands, bool is_b) {
  return factors.shape.size() == 1 ? with_axis(factors, 1) : depth_last(factors, operands, is_b);
}

// With K last. Throws Error unless there is one for each block of the operand.
Array scales_depth_last(const Array& scales, const Operands& operands, bool is_b,
                        std::size_t lanes) {
  const Array& source = is_b ? operands.b : operands.a;
  Shape shape = depth_last(source, operands, is_b).shape;
  const std::size_t depth = shape.back();
  shape.back() = parts_in(depth, lanes);
  if ((is_b ? operands.scaling_b : operands.scaling_a).swizzled) return unswizzled(scales, shape);
  Array arranged = depth_last(scales, operands, is_b);
  if (lines_of(arranged) == shape[shape.size() - 2] && arranged.columns() == shape.back())
    return arranged;
  throw Error(
      scales.name, " is ", shape_text(scales.shape), "; it must be laid out as ", source.name, " (",
      shape_text(source.shape), ") is, with ", shape.back(), " scales in place of K = ", depth,
      scales.size() == swizzled_size(shape)
          ? concat("; it has the size of swizzled scales, which need --swizzled-", is_b ? "b" : "a")
          : "");
}

}  // namespace

std::optional<BlockScale> scale_along_depth(const Unit& unit, const Operands& operands) {
  std::optional<BlockScale> scale = unit.scale;
  if (scale && operands.is_sparse) scale->lanes *= 2;
  return scale;
}

Side SideMaker::side(bool is_b) {
  const Array& source = is_b ? operands_.b : operands_.a;
  const auto& scales = is_b ? operands_.scale_b : operands_.scale_a;
  const auto& factors = is_b ? operands_.factor_b : operands_.factor_a;
  const Scaling& scaling = is_b ? operands_.scaling_b : operands_.scaling_a;
  const Format& format = is_b ? unit_.b : unit_.a;
  CastRule rule = operands_.rule;
  rule.seed += is_b ? 1 : 0;  // or B would draw the random bits of A
  if (scaling.reciprocal && !factors)
    throw Error(source.name, " has no factor to take the reciprocal of");
  if (scaling.swizzled && !scales && !scaling.by)
    throw Error(source.name, " has no scales that could be swizzled");
  if (scales && !unit_.scale) {
    throw Error(scales->name, ": the unit has no block scales; choose one that has with --scale ",
                "(in Python, scale=), or give fp32 scales as factors");
  }
  const bool is_scaled = unit_.scale && (is_b ? unit_.scale->scales_b() : unit_.scale->scales_a());
  if (scales && !is_scaled) throw Error(scales->name, ": the unit scales only ", is_b ? "A" : "B");

  Side side;
  if (factors) {
    const Array fp32 = converted(*factors, fp32_format(), {});
    side.factors =
        factors_depth_last(scaling.reciprocal ? reciprocals(fp32) : fp32, operands_, is_b);
  }
  if (unit_.scale && !is_scaled && scaling.by)
    throw Error(scaling.by->name, ": the unit scales only ", is_b ? "A" : "B");
  if (unit_.scale ? is_scaled && (scaling.names_recipe() || scaling.by || !scales)
                  : scaling.names_recipe() || scaling.by) {
    if (scales) throw Error(scales->name, " says that ", source.name, " is quantised already");
    quantise_side(side, is_b, rule);
    return side;
  }
  const std::vector<std::size_t> lines = wanted_lines(operands_, is_b);
  side.elements = lines.empty()
                      ? depth_last(converted(source, format, rule), operands_, is_b)
                      : converted(depth_last(source, operands_, is_b), format, rule, lines);
  if (const auto scale = scale_along_depth(unit_, operands_); scales && scale) {
    const Array exact = converted(*scales, unit_.scale->format, {.must_be_exact = true});
    side.scales = scales_depth_last(exact, operands_, is_b, scale->lanes);
  }
  return side;
}

void SideMaker::quantise_side(Side& side, bool is_b, const CastRule& rule) {
  const Array& source = is_b ? operands_.b : operands_.a;
  const auto& factors = is_b ? operands_.factor_b : operands_.factor_a;
  const Scaling& scaling = is_b ? operands_.scaling_b : operands_.scaling_a;
  QuantiseRequest request{.element = is_b ? unit_.b : unit_.a,
                          .scale = scale_along_depth(unit_, operands_),
                          .recipe = scaling.names_recipe() ? scaling.recipe : "",
                          .rule = rule};
  if (source.format == request.element) {
    throw Error(source.name, " is ", request.element.name, " already; give its ",
                unit_.scale ? "block scales" : "factors");
  }
  const ScaleRecipe& recipe = recipe_for(request);
  if (const auto& by = scaling.by) {
    if (!request.scale) {
      request.scales = factors_depth_last(*by, operands_, is_b);
    } else if (recipe.family == ScaleRecipe::Family::kNvfp4 && by->size() == 1 && by->format &&
               by->item_bytes > 1) {
      request.factor = by;
    } else {
      request.scales = scales_depth_last(*by, operands_, is_b, request.scale->lanes);
    }
  }
  // Given NVFP4 scales are relative to the given factor.
  const bool takes_factor =
      factors && request.scales && recipe.family == ScaleRecipe::Family::kNvfp4;
  if (takes_factor)
    request.factor = scaling.reciprocal == recipe.keeps_divisor ? *factors : reciprocals(*factors);
  const Quantised quantised = quantise_lines(depth_last(source, operands_, is_b),
                                             wanted_lines(operands_, is_b), request, heartbeat_);
  reports.push_back(quantised.report);
  side.elements = quantised.elements;
  if (unit_.scale) side.scales = quantised.scales;
  if (!quantised.factor || takes_factor) return;
  if (factors) {
    throw Error(
        factors->name, ": ", unit_.scale ? "NVFP4" : "fp8",
        " quantisation chooses the factor itself; to quantise by yours, give it as --quantise-",
        is_b ? "b" : "a", "-by");
  }
  if (!unit_.scale && quantised.factor->size() > 1 &&
      schedule_.factor_block != Schedule().factor_block) {
    throw Error("fp8 quantisation has blocks of 128, and factor_block is ", schedule_.factor_block);
  }
  side.factors = depth_last(*quantised.factor, {}, false);
}

Array SideMaker::converted(const Array& source, const Format& format, const CastRule& rule,
                           const std::vector<std::size_t>& lines) {
  if (!lines.empty()) {
    return spread_lines(converted(picked_lines(source, lines), format, rule), lines,
                        lines_of(source));
  }
  Converted result = convert_operand(source, format, rule, heartbeat_);
  const CastCounts& counts = result.report.counts;
  if (source.format != format || counts.changed() > 0 ||
      (unit_.flush_inputs && counts.subnormal > 0)) {
    reports.push_back(std::move(result.report));
  }
  return std::move(result.array);
}

}  // namespace mmalab
