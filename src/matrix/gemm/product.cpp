#include "matrix/gemm/product.h"

#include <algorithm>
#include <set>

#include "fast/fast.h"
#include "matrix/arrays/some_lines.h"
#include "matrix/files/printout.h"
#include "matrix/gemm/plan.h"
#include "matrix/gemm/sparsity.h"
#include "matrix/scaling/layouts.h"
#include "matrix/scaling/sampled.h"

namespace mmalab {
namespace {

// With K last and at least two axes, for an array that is laid out as A or as B.
Array depth_last(const Array& array, const Operands& operands, bool is_b) {
  if (array.shape.empty()) return with_axis(with_axis(array, 0), 0);
  if (array.shape.size() == 1) return with_axis(array, 0);
  return (is_b ? !operands.transpose_b : operands.transpose_a) ? transposed(array) : array;
}

std::size_t lines_of(const Array& array) {
  return array.shape[array.shape.size() - 2];
}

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
  shape.back() = (depth + lanes - 1) / lanes;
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

// Over K, which for a sparse A is twice what the unit gets.
std::optional<BlockScale> scale_along_depth(const Unit& unit, const Operands& operands) {
  std::optional<BlockScale> scale = unit.scale;
  if (scale && operands.is_sparse) scale->lanes *= 2;
  return scale;
}

Operands as_sparse_if(Operands operands, bool is_sparse) {
  operands.is_sparse = operands.is_sparse || is_sparse;
  return operands;
}

bool names_recipe(const Scaling& scaling) {
  return !scaling.recipe.empty() && scaling.recipe != "none";
}

std::string operand_shape_text(const Array& array, bool is_transposed) {
  return concat(array.name, is_transposed ? " transposed" : "", " is ",
                shape_text((is_transposed ? transposed(array) : array).shape));
}

Shape batch_shape_of(const Operands& operands) {
  const Shape& a = operands.a.shape;
  const Shape& b = operands.b.shape;
  Shape batch(std::max({a.size(), b.size(), std::size_t{2}}) - 2, 1);
  for (const Shape* shape : {&a, &b}) {
    for (std::size_t back = 3; back <= shape->size(); ++back) {
      const std::size_t length = (*shape)[shape->size() - back];
      std::size_t& common = batch[batch.size() + 2 - back];
      if (common != 1 && length != 1 && length != common) {
        throw Error(operand_shape_text(operands.a, false), " and ",
                    operand_shape_text(operands.b, false), ": their batches differ");
      }
      if (length != 1) common = length;
    }
  }
  return batch;
}

// The rows of A or the columns of B that the wanted elements need; none if leaving out the others
// would save little.
std::vector<std::size_t> wanted_lines(const Operands& operands, bool is_b) {
  constexpr std::size_t kFewestElements = 1 << 18;
  // A stochastic conversion draws by each value's place in the whole array.
  if (!operands.wanted || (is_b ? operands.b : operands.a).size() < kFewestElements ||
      is_stochastic(operands.rule.rounding.value_or(Rounding::kNearestEven))) {
    return {};
  }
  const std::size_t rows = lines_of(depth_last(operands.a, operands, false));
  const std::size_t columns = lines_of(depth_last(operands.b, operands, true));
  std::set<std::size_t> lines;
  for (const std::size_t flat : *operands.wanted)
    lines.insert(is_b ? flat % columns : flat / columns % rows);
  if (2 * lines.size() > (is_b ? columns : rows)) return {};
  return {lines.begin(), lines.end()};
}

Matrix matrix_of(const Array& array, std::size_t batch) {
  const std::size_t last = array.shape.size() - 1;
  const char* data = array.data;
  for (std::size_t axis = last - 1; axis-- > 0 && batch > 0; batch /= array.shape[axis]) {
    data += static_cast<std::ptrdiff_t>(batch % array.shape[axis]) * array.strides[axis];
  }
  return Matrix::view(data, array.item_bytes, array.shape[last - 1], array.shape[last],
                      array.strides[last - 1], array.strides[last]);
}

// Reports the progress of one part as that of the whole. Small parts have none of their own.
GemmOptions options_for_part(const GemmOptions& whole, double first, double size, double total) {
  if (!whole.progress) return whole;
  whole.progress(first / total);
  return {whole.threads, [&whole, first, size, total](double done) {
            whole.progress((first + done * size) / total);
          }};
}

// The format to try for an array, or nothing to leave the choice to the design.
std::string own_format(const Array& array, bool fp32_as_tf32) {
  if (!array.format || array.from_text) return "";
  return fp32_as_tf32 && array.format->name == "fp32" ? "tf32" : array.format->name;
}

// Raw codes say nothing of their format, so the design must leave no choice.
void settle_raw_codes(const Design& design, UnitQuery& query, const Operands& operands) {
  std::set<std::pair<std::string, std::string>> fitting;
  const auto suits = [](const Array& array, const Format& format) {
    return array.format || array.from_text || array.item_bytes == code_bytes(format);
  };
  for (const UnitFamily& family : design.families) {
    for (const auto& [a, b] : family.operands) {
      if (suits(operands.a, a) && suits(operands.b, b)) fitting.emplace(a.name, b.name);
    }
  }
  std::erase_if(fitting, [&](const auto& formats) {
    try {
      find_unit(
          design,
          {query.instr, formats.first, formats.second, query.acc, query.scale, {}, query.sparse});
      return false;
    } catch (const NoSuchUnit&) {
      return true;
    }
  });
  if (fitting.size() != 1) {
    throw Error((operands.a.format ? operands.b : operands.a).name,
                " holds raw codes; name their format with --in (in Python, inputs=)");
  }
  std::tie(query.a, query.b) = *fitting.begin();
}

}  // namespace

void Operands::set_recipes(std::string_view text) {
  if (trim(text).empty()) return;
  const auto names = split(text, ',');
  if (names.size() > 2)
    throw Error(quoted_text(text), " is not one recipe, or two with a comma between");
  const auto checked = [&](std::string_view name, const Array& array, bool is_scaled) {
    if (lower_case(trim(name)) == "none") return std::string("none");
    const std::string_view known = recipe_named(name).name;
    const bool is_quantised = is_scaled || !array.format || array.format->bits() <= 8;
    return std::string(names.size() == 1 && is_quantised ? "" : known);
  };
  scaling_a.recipe = checked(names.front(), a, scale_a.has_value());
  scaling_b.recipe = checked(names.back(), b, scale_b.has_value());
  if (scaling_a.recipe.empty() && scaling_b.recipe.empty()) {
    throw Error("A and B are quantised already, so ", trim(text), " has nothing to do");
  }
}

UnitQuery with_usual_formats(UnitQuery query, const Operands& operands) {
  UnitQuery usual = operands.usual;
  for (const Scaling* scaling : {&operands.scaling_a, &operands.scaling_b}) {
    if (!usual.a.empty() || !names_recipe(*scaling)) continue;
    const ScaleRecipe& recipe = recipe_named(scaling->recipe);
    const auto format_for = [&](const Array& array) {
      const bool is_narrow =
          array.format && !array.format->is_integer() && array.format->bits() <= 8;
      return is_narrow                                      ? array.format->name
             : recipe.family == ScaleRecipe::Family::kNvfp4 ? "e2m1"
                                                            : "e4m3";
    };
    // Raw codes say nothing of their format.
    if (operands.a.format && operands.b.format)
      usual = {.a = format_for(operands.a), .b = format_for(operands.b)};
    usual.scale = usual_scale(recipe);
  }
  if (query.a.empty()) std::tie(query.a, query.b) = std::pair(usual.a, usual.b);
  if (query.scale.empty()) query.scale = usual.scale;
  return query;
}

NamedUnit unit_for_operands(const Design& design, UnitQuery query, const Operands& operands) {
  query = with_stored_lanes({&design, 1}, with_usual_formats(query, operands));
  const bool names_formats =
      !query.a.empty() || std::ranges::any_of(query.settings, [](const Setting& setting) {
        return setting.knob == "a" || setting.knob == "b";
      });
  if (names_formats) return select_unit(design, query);
  if (!operands.a.format || !operands.b.format) {
    find_unit(design, query);  // a fault of the query's own comes first
    settle_raw_codes(design, query, operands);
    return select_unit(design, query);
  }
  for (const bool fp32_as_tf32 : {false, true}) {
    UnitQuery own = query;
    own.a = own_format(operands.a, fp32_as_tf32);
    own.b = own_format(operands.b, fp32_as_tf32);
    try {
      return select_unit(design, own);
    } catch (const NoSuchUnit&) {
      continue;
    }
  }
  return select_unit(design, query);
}

Array wanted_part(const Operands& operands, bool is_b) {
  const Array& whole = is_b ? operands.b : operands.a;
  const std::vector<std::size_t> lines = wanted_lines(operands, is_b);
  return lines.empty() ? whole : picked_lines(depth_last(whole, operands, is_b), lines);
}

Shape product_shape(const Operands& operands) {
  for (const auto& array :
       {std::optional(operands.a), std::optional(operands.b), operands.c, operands.bias}) {
    if (array) require_whole(*array);
  }
  for (const Array* array : {&operands.a, &operands.b}) {
    if (array->shape.empty()) throw Error(array->name, " is a scalar, and not a matrix");
  }
  const Array a = depth_last(operands.a, operands, false);
  const Array b = depth_last(operands.b, operands, true);
  if (a.columns() != b.columns()) {
    throw Error(operand_shape_text(operands.a, operands.transpose_a), " and ",
                operand_shape_text(operands.b, operands.transpose_b),
                ": the first needs as many columns as the second has rows");
  }
  Shape shape = batch_shape_of(operands);
  if (operands.a.shape.size() > 1) shape.push_back(lines_of(a));
  if (operands.b.shape.size() > 1) shape.push_back(lines_of(b));
  at_place({"the product"}, [&] { checked_size(shape); });
  if (operands.c) broadcast(*operands.c, shape);
  if (operands.bias) broadcast(*operands.bias, shape);
  return shape;
}

Product::Product(const Operands& operands, const Unit& unit, const Schedule& schedule,
                 const Heartbeat& heartbeat)
    : unit_(unit),
      schedule_(schedule),
      shape_(product_shape(operands)),
      batch_shape_(batch_shape_of(operands)) {
  a_ = prepare_side(operands, false, heartbeat);
  b_ = prepare_side(operands, true, heartbeat);
  if (operands.is_sparse) {
    StoredOperand stored = stored_operand(a_.elements, unit);
    a_.elements = std::move(stored.codes);
    places_ = std::move(stored.places);
  }
  const auto as_matrices = [&](const Array& array) {
    Array whole = broadcast(array, shape_);
    if (operands.a.shape.size() == 1) whole = with_axis(whole, batch_shape_.size());
    return operands.b.shape.size() == 1 ? with_axis(whole, whole.shape.size()) : whole;
  };
  if (operands.c) {
    const CastRule rule{.rounding = Rounding::kNearestEven,
                        .must_be_exact = operands.rule.must_be_exact};
    const bool is_whole = operands.c->shape == shape_ && shape_.size() == batch_shape_.size() + 2;
    const auto lines = is_whole ? wanted_lines(operands, false) : std::vector<std::size_t>();
    c_ = as_matrices(lines.empty()
                         ? converted(*operands.c, unit.c_format(), rule, heartbeat)
                         : converted_lines(*operands.c, lines, unit.c_format(), rule, heartbeat));
  }
  if (operands.bias) {
    if (!operands.bias->format)
      throw Error(operands.bias->name, ": a bias must hold values, not raw codes");
    bias_ = as_matrices(convert_array(*operands.bias, format_named("fp64"), {}, heartbeat).array);
  }
  validate(problem(0));
}

Product::Product(Operands operands, const NamedUnit& named, const Schedule& schedule,
                 const Heartbeat& heartbeat)
    : Product(as_sparse_if(std::move(operands), named.is_sparse), named.unit, schedule, heartbeat) {
}

Product::Side Product::prepare_side(const Operands& operands, bool is_b,
                                    const Heartbeat& heartbeat) {
  const Array& source = is_b ? operands.b : operands.a;
  const auto& scales = is_b ? operands.scale_b : operands.scale_a;
  const auto& factors = is_b ? operands.factor_b : operands.factor_a;
  const Scaling& scaling = is_b ? operands.scaling_b : operands.scaling_a;
  const Format& format = is_b ? unit_.b : unit_.a;
  CastRule rule = operands.rule;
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
    const Array fp32 = converted(*factors, format_named("fp32"), {}, heartbeat);
    side.factors =
        batched(factors_depth_last(scaling.reciprocal ? reciprocals(fp32) : fp32, operands, is_b));
  }
  if (unit_.scale && !is_scaled && scaling.by)
    throw Error(scaling.by->name, ": the unit scales only ", is_b ? "A" : "B");
  if (unit_.scale ? is_scaled && (names_recipe(scaling) || scaling.by || !scales)
                  : names_recipe(scaling) || scaling.by) {
    if (scales) throw Error(scales->name, " says that ", source.name, " is quantised already");
    quantise_side(side, operands, is_b, rule, heartbeat);
    return side;
  }
  const std::vector<std::size_t> lines = wanted_lines(operands, is_b);
  side.elements =
      batched(lines.empty() ? depth_last(converted(source, format, rule, heartbeat), operands, is_b)
                            : converted_lines(depth_last(source, operands, is_b), lines, format,
                                              rule, heartbeat));
  if (const auto scale = scale_along_depth(unit_, operands); scales && scale) {
    const Array exact = converted(*scales, unit_.scale->format, {.must_be_exact = true}, heartbeat);
    side.scales = batched(scales_depth_last(exact, operands, is_b, scale->lanes));
  }
  return side;
}

void Product::quantise_side(Side& side, const Operands& operands, bool is_b, const CastRule& rule,
                            const Heartbeat& heartbeat) {
  const Array& source = is_b ? operands.b : operands.a;
  const auto& factors = is_b ? operands.factor_b : operands.factor_a;
  const Scaling& scaling = is_b ? operands.scaling_b : operands.scaling_a;
  QuantiseRequest request{.element = is_b ? unit_.b : unit_.a,
                          .scale = scale_along_depth(unit_, operands),
                          .recipe = names_recipe(scaling) ? scaling.recipe : "",
                          .rule = rule};
  if (source.format == request.element) {
    throw Error(source.name, " is ", request.element.name, " already; give its ",
                unit_.scale ? "block scales" : "factors");
  }
  const ScaleRecipe& recipe = recipe_for(request);
  if (const auto& by = scaling.by) {
    if (!request.scale) {
      request.scales = factors_depth_last(*by, operands, is_b);
    } else if (recipe.family == ScaleRecipe::Family::kNvfp4 && by->size() == 1 && by->format &&
               by->item_bytes > 1) {
      request.factor = by;
    } else {
      request.scales = scales_depth_last(*by, operands, is_b, request.scale->lanes);
    }
  }
  // Given NVFP4 scales are relative to the given factor.
  const bool takes_factor =
      factors && request.scales && recipe.family == ScaleRecipe::Family::kNvfp4;
  if (takes_factor)
    request.factor = scaling.reciprocal == recipe.keeps_divisor ? *factors : reciprocals(*factors);
  const Quantised quantised = quantise_lines(depth_last(source, operands, is_b),
                                             wanted_lines(operands, is_b), request, heartbeat);
  reports_.push_back(quantised.report);
  side.elements = batched(quantised.elements);
  if (unit_.scale) side.scales = batched(quantised.scales);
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
  side.factors = batched(depth_last(*quantised.factor, {}, false));
}

Array Product::converted(const Array& source, const Format& format, const CastRule& rule,
                         const Heartbeat& heartbeat) {
  Converted result = convert_array(source, format, rule, heartbeat);
  const CastCounts& counts = result.report.counts;
  if (source.format != format || counts.changed() > 0 ||
      (unit_.flush_inputs && counts.subnormal > 0)) {
    reports_.push_back(result.report);
  }
  return std::move(result.array);
}

Array Product::converted_lines(const Array& source, const std::vector<std::size_t>& lines,
                               const Format& format, const CastRule& rule,
                               const Heartbeat& heartbeat) {
  const Array part = converted(picked_lines(source, lines), format, rule, heartbeat);
  return spread_lines(part, lines, lines_of(source));
}

Array Product::batched(const Array& array) const {
  Shape shape = batch_shape_;
  shape.insert(shape.end(), array.shape.end() - 2, array.shape.end());
  return broadcast(array, shape);
}

Product Product::of_result(const Array& d, const Unit& unit, Schedule schedule) {
  Product product;
  schedule.out = d.format;
  product.unit_ = unit;
  product.schedule_ = std::move(schedule);
  product.shape_ = d.shape;
  product.result_ = d;
  return product;
}

Product Product::with(const Unit& unit, const Schedule& schedule) const {
  Product other = *this;
  other.unit_ = unit;
  other.schedule_ = schedule;
  validate(other.problem(0));
  return other;
}

GemmProblem Product::problem(std::size_t batch) const {
  GemmProblem result{.unit = unit_, .schedule = schedule_};
  point_at(batch, result);
  return result;
}

void Product::point_at(std::size_t batch, GemmProblem& target) const {
  const auto optional_matrix = [&](const std::optional<Array>& array, bool is_b) {
    if (!array) return std::optional<Matrix>();
    const Matrix matrix = matrix_of(*array, batch);
    return std::optional(is_b ? matrix.transposed() : matrix);
  };
  target.a = matrix_of(a_.elements, batch);
  target.b = matrix_of(b_.elements, batch).transposed();
  target.c = optional_matrix(c_, false);
  target.bias = optional_matrix(bias_, false);
  target.places = optional_matrix(places_, false);
  target.scale_a = optional_matrix(a_.scales, false);
  target.scale_b = optional_matrix(b_.scales, true);
  target.factor_a = optional_matrix(a_.factors, false);
  target.factor_b = optional_matrix(b_.factors, true);
  target.first_position = batch * lines_of(a_.elements) * lines_of(b_.elements);
}

bool Product::run_as_dots(ArrayBuilder& d, std::size_t batches, const GemmOptions& options) const {
  GemmProblem current = problem(0);
  const GemmPlan plan(current);
  if (!plan.is_one_chain) return false;
  const auto engine = make_fast_engine(unit_);
  std::vector<Dot> dots(std::clamp<std::size_t>((1 << 20) / depth(), 1, 1024));
  std::vector<Code> codes;
  for (std::size_t first = 0; first < batches; first += dots.size()) {
    if (options.progress) options.progress(static_cast<double>(first) / batches);
    dots.resize(std::min(dots.size(), batches - first));
    for (std::size_t i = 0; i < dots.size(); ++i) {
      point_at(first + i, current);
      plan.load_dot({}, plan.chains.front(), dots[i]);
    }
    codes.resize(dots.size());
    engine->evaluate(dots, codes);
    d.write(first, codes);
  }
  return true;
}

std::pair<std::size_t, Element> Product::locate(std::size_t flat) const {
  const std::size_t rows = lines_of(a_.elements);
  const std::size_t columns = lines_of(b_.elements);
  return {flat / columns / rows, {flat / columns % rows, flat % columns}};
}

Array Product::run(const GemmOptions& options) const {
  if (result_) return *result_;
  // Its pages cost nothing until they are written, so this also checks the size for one product.
  ArrayBuilder whole(shape_, d_format());
  const std::size_t batches = checked_size(shape_) == 0 ? 0 : checked_size(batch_shape_);
  if (batches > 1 && batches == checked_size(shape_) && run_as_dots(whole, batches, options)) {
    return std::move(whole).finish("D");
  }
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const Matrix d = gemm(problem(batch), options_for_part(options, batch, 1, batches));
    if (batches == 1) {
      Array only = std::move(whole).finish("D");
      only.owner = std::make_shared<Matrix>(d);
      only.data = reinterpret_cast<const char*>(d.data());
      return only;
    }
    const std::size_t bytes = d.rows() * d.cols() * d.bytes();
    std::memcpy(whole.bytes() + batch * bytes, d.data(), bytes);
  }
  return std::move(whole).finish("D");
}

std::vector<Code> Product::run_at(std::span<const std::size_t> flats,
                                  const GemmOptions& options) const {
  std::vector<Code> codes;
  for (std::size_t i = 0; result_ && i < flats.size(); ++i) {
    codes.push_back(result_->at(flats[i] / result_->columns(), flats[i] % result_->columns()));
  }
  while (codes.size() < flats.size()) {
    const std::size_t batch = locate(flats[codes.size()]).first;
    std::vector<Element> elements;
    for (std::size_t i = codes.size(); i < flats.size() && locate(flats[i]).first == batch; ++i) {
      elements.push_back(locate(flats[i]).second);
    }
    const std::vector<Code> part =
        gemm_elements(problem(batch), elements,
                      options_for_part(options, codes.size(), elements.size(), flats.size()));
    codes.insert(codes.end(), part.begin(), part.end());
  }
  return codes;
}

}  // namespace mmalab
