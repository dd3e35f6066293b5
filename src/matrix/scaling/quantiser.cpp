#include "matrix/scaling/quantiser.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "matrix/arrays/run_caster.h"
#include "matrix/scaling/layouts.h"
#include "model/blocks/value.h"
#include "model/netlist/knobs.h"
#include "support/counts.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

using Family = ScaleRecipe::Family;

constexpr std::size_t kFp8Block = 128;

std::vector<float> floats_of(const Array& array, const Format& format, bool must_be_exact) {
  const Array values = convert_array(array, format, {.must_be_exact = must_be_exact}).array;
  std::vector<float> floats;
  for_each_run(values, nullptr, [&](auto, auto, std::span<Code> run) {
    for (const Code code : run) floats.push_back(static_cast<float>(to_double(format, code)));
  });
  return floats;
}

Array array_of(const std::vector<float>& values, const Shape& shape, const Format& format,
               const std::string& name) {
  const Format& fp32 = fp32_format();
  ArrayBuilder builder(shape, format);
  for (std::size_t i = 0; i < values.size(); ++i) {
    builder.set(i, convert(std::bit_cast<std::uint32_t>(values[i]), fp32, format));
  }
  return std::move(builder).finish(name);
}

// A NaN wins, as it does in PyTorch's amax.
float larger_peak(float peak, float other) {
  return std::isnan(other) ? other : std::max(peak, other);
}

// Which elements share a scale: so many rows and columns of each matrix, or the whole array.
class Grouping {
 public:
  Grouping(const Array& source, const QuantiseRequest& request, ScaleRecipe::Group group)
      : lines_(source.shape.size() > 1 ? source.shape[source.shape.size() - 2] : 1) {
    using enum ScaleRecipe::Group;
    const std::size_t depth = std::max<std::size_t>(source.columns(), 1);
    if (request.scale) {
      lanes = request.scale->lanes;
    } else if (const auto& given = request.scales) {
      // Factors that are given bring their own groups.
      group = given->size() == 1 ? kTensor : kRow;
      lanes = given->columns() == 1 ? depth : kFp8Block;
      if (given->rows() != source.rows()) height_ = kFp8Block;
    } else {
      lanes = group == kRunOfRow || group == kSquare ? kFp8Block : depth;
      if (group == kSquare) height_ = kFp8Block;
    }
    if (!request.scale && group == kTensor) return;
    shape = source.shape;
    shape.back() = parts_in(request.scale ? source.columns() : depth, lanes);
    if (shape.size() > 1) shape[shape.size() - 2] = parts_in(lines_, height_);
  }

  std::size_t group_of(std::size_t row, std::size_t column) const {
    if (shape.empty()) return 0;
    return (row / lines_ * parts_in(lines_, height_) + row % lines_ / height_) * shape.back() +
           column / lanes;
  }

  Shape shape;  // of the scales
  std::size_t lanes = 1;

 private:
  std::size_t lines_;
  std::size_t height_ = 1;
};

class Quantiser {
 public:
  Quantiser(const Array& source, const Format& from, const QuantiseRequest& request,
            const ScaleRecipe& recipe, const Heartbeat& heartbeat)
      : source_(source),
        request_(request),
        recipe_(recipe),
        heartbeat_(heartbeat),
        grouping_(source, request, recipe.group),
        scale_format_(request.scale ? request.scale->format : fp32_format()),
        context_{from, request.element, scale_format_, largest(request.element), 1} {}

  Quantised run() {
    choose_scales();
    CastRule rule = request_.rule;
    const bool must_be_exact = std::exchange(rule.must_be_exact, false);
    rule.overflow = rule.overflow.value_or(Overflow::kSatFinite);
    RunCaster caster(fp64_format(), 8, request_.element, rule);
    Quantised result{.elements = elements(caster)};
    result.report = {
        source_.name, context_.input.name,
        concat(request_.element.name, " x ", request_.scale ? scale_text(*request_.scale) : "fp32"),
        concat(recipe_.name, request_.scales || request_.factor ? " with given scaling, " : ", ",
               name_in(kRoundingNames, rule.rounding_for(request_.element))),
        caster.counts()};
    if (must_be_exact && caster.counts().changed() > 0) {
      throw Error(result.report.text(), ", where all were to be exact");
    }
    const Array scales =
        array_of(scales_, grouping_.shape, scale_format_, "the scales of " + source_.name);
    if (recipe_.family == Family::kFp8) {
      result.factor = scales;
    } else {
      result.scales = scales;
    }
    if (recipe_.family == Family::kNvfp4) {
      result.factor =
          array_of({context_.factor}, {}, fp32_format(), "the factor of " + source_.name);
    }
    if (recipe_.keeps_divisor && result.factor) {
      result.divisor = result.factor;
      result.factor = reciprocals(*result.factor);
    }
    return result;
  }

 private:
  static float largest(const Format& format) {
    return static_cast<float>(to_double(format, largest_code(format)));
  }

  // Reads the source as doubles, a run at a time. Calls take_block(group, values) for each part of
  // a run that lies in one group, and then take_run(index in C order, values).
  template <typename TakeBlock, typename TakeRun>
  void for_each_block(const TakeBlock& take_block, const TakeRun& take_run) const {
    const std::size_t lanes = grouping_.lanes;
    const std::size_t columns = source_.columns();
    RunCaster reader(context_.input, source_.item_bytes, fp64_format());
    std::vector<double> values;
    const auto read_run = [&](std::size_t first, const char* run, std::size_t count) {
      values.resize(count);
      reader.cast(run, count, 0, values.data());
      for (std::size_t i = 0; i < count; i += lanes) {
        take_block(grouping_.group_of((first + i) / columns, (first + i) % columns),
                   std::span(values).subspan(i, std::min(lanes, count - i)));
      }
      take_run(first, values);
    };
    for_each_packed_run(source_, heartbeat_, read_run, lanes);
  }

  void choose_scales() {
    if (request_.factor) {
      if (request_.factor->size() != 1)
        throw Error(request_.factor->name, ": NVFP4 has one factor for an array");
      context_.factor = floats_of(*request_.factor, fp32_format(), false).front();
      if (!(context_.factor > 0) || std::isinf(context_.factor)) {
        throw Error(request_.factor->name, ": a factor to quantise by must be positive and finite");
      }
    }
    if (const auto& given = request_.scales) {
      if (given->size() != checked_size(grouping_.shape) ||
          (!grouping_.shape.empty() && given->columns() != grouping_.shape.back())) {
        throw Error(given->name, " does not suit ", source_.name, ": with K last it is ",
                    shape_text(given->shape), ", and must be ", shape_text(grouping_.shape));
      }
      scales_ = floats_of(*given, scale_format_, request_.scale.has_value());
      return;
    }
    scales_.assign(checked_size(grouping_.shape), 0);
    float peak = 0;
    const auto find_peak = [&](std::size_t group, std::span<const double> block) {
      float largest_here = scales_[group];
      for (const double x : block)
        largest_here = larger_peak(largest_here, std::abs(static_cast<float>(x)));
      scales_[group] = largest_here;
      peak = larger_peak(peak, largest_here);
    };
    for_each_block(find_peak, [](std::size_t, std::span<const double>) {});
    if (!request_.factor && recipe_.factor_for != nullptr) {
      context_.factor = recipe_.factor_for(peak, context_.top * largest(scale_format_));
    }
    for (float& scale : scales_) scale = recipe_.scale_for(scale, context_);
  }

  Array elements(RunCaster& caster) const {
    ArrayBuilder builder(source_.shape, request_.element);
    const auto scale_block = [&](std::size_t group, std::span<double> block) {
      for (double& x : block) {
        x = recipe_.element_for(x, scales_[group], context_);
        if (!std::isnan(x) || !request_.scale ||
            (!std::isnan(scales_[group]) && request_.element.has_nan())) {
          continue;
        }
        if (!std::isnan(scales_[group]) && !std::isnan(context_.factor)) {
          throw Error(source_.name, ": its scales leave a NaN, which ", request_.element.name,
                      " lacks");
        }
        ++caster.counts().overflowed;
        x = 0;
      }
    };
    for_each_block(scale_block, [&](std::size_t first, std::span<const double> run) {
      caster.cast(run.data(), run.size(), first, builder.bytes() + first);  // a byte each
    });
    return std::move(builder).finish(source_.name);
  }

  const Array& source_;
  const QuantiseRequest& request_;
  const ScaleRecipe& recipe_;
  const Heartbeat& heartbeat_;
  Grouping grouping_;
  Format scale_format_;
  ScaleRecipe::Context context_;
  std::vector<float> scales_;  // each group's peak, and then its scale
};

}  // namespace

const ScaleRecipe& recipe_for(const QuantiseRequest& request) {
  const Family family = !request.scale                         ? Family::kFp8
                        : request.scale->format.frac_bits == 0 ? Family::kMx
                                                               : Family::kNvfp4;
  if (request.recipe.empty())
    return *std::ranges::find(scale_recipes(), family, &ScaleRecipe::family);
  const ScaleRecipe& recipe = recipe_named(request.recipe);
  if (recipe.family == family) return recipe;
  throw Error("the recipe ", recipe.name, " is for ",
              recipe.family == Family::kFp8 ? "a unit without block scales"
                                            : concat("scales such as ", usual_scale(recipe)),
              ", and not for ",
              request.scale ? scale_text(*request.scale) : "a unit without scales");
}

Quantised quantise(const Array& source, const QuantiseRequest& request,
                   const Heartbeat& heartbeat) {
  const DefaultFloatEnvironment environment;
  const ScaleRecipe& recipe = recipe_for(request);
  if (request.factor && recipe.family != Family::kNvfp4) {
    throw Error(request.factor->name, ": ", recipe.name, " has no factor for the whole array");
  }
  // The defaults also take values and formats beyond fp32's.
  if (request.scale && !request.scales && !request.factor &&
      (recipe.name == "mx-floor" || recipe.name == "nvfp4")) {
    return quantise(source, request.element, *request.scale, request.rule, heartbeat);
  }
  if (!source.format)
    throw Error(source.name, ": raw codes cannot be quantised; give their scales");
  if (source.shape.empty()) throw Error(source.name, ": a scalar has no blocks");
  const Format& fp32 = fp32_format();
  if (request.element.is_integer() || request.element.bits() > 8 ||
      (request.scale && !holds_values_of(fp32, request.scale->format))) {
    throw Error(recipe.name,
                " takes floating-point elements of at most 8 bits, such as e4m3, and scales that "
                "fp32 holds");
  }
  return Quantiser(source, *source.format, request, recipe, heartbeat).run();
}

}  // namespace mmalab
