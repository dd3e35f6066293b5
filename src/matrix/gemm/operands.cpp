#include "matrix/gemm/operands.h"

#include <algorithm>
#include <set>

#include "matrix/arrays/some_lines.h"
#include "matrix/files/printout.h"
#include "matrix/gemm/sparsity.h"
#include "matrix/scaling/recipes.h"

namespace mmalab {
namespace {

// M or N, and K.
std::pair<std::size_t, std::size_t> lines_and_depth(const Operands& operands, bool is_b) {
  const Shape& shape = (is_b ? operands.b : operands.a).shape;
  if (shape.size() == 1) return {1, shape.back()};
  const std::size_t rows = shape[shape.size() - 2];
  const bool is_depth_last = is_b ? operands.transpose_b : !operands.transpose_a;
  return is_depth_last ? std::pair(rows, shape.back()) : std::pair(shape.back(), rows);
}

std::string operand_shape_text(const Array& array, bool is_transposed) {
  return concat(array.name, is_transposed ? " transposed" : "", " is ",
                shape_text((is_transposed ? transposed(array) : array).shape));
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
    if (!usual.a.empty() || !scaling->names_recipe()) continue;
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

Shape product_shape(const Operands& operands) {
  require_whole(operands.a);
  require_whole(operands.b);
  if (operands.c) require_whole(*operands.c);
  if (operands.bias) require_whole(*operands.bias);
  for (const Array* array : {&operands.a, &operands.b}) {
    if (array->shape.empty()) throw Error(array->name, " is a scalar, and not a matrix");
  }
  const auto [rows, a_depth] = lines_and_depth(operands, false);
  const auto [columns, b_depth] = lines_and_depth(operands, true);
  if (a_depth != b_depth) {
    throw Error(operand_shape_text(operands.a, operands.transpose_a), " and ",
                operand_shape_text(operands.b, operands.transpose_b),
                ": the first needs as many columns as the second has rows");
  }
  Shape shape = batch_shape_of(operands);
  if (operands.a.shape.size() > 1) shape.push_back(rows);
  if (operands.b.shape.size() > 1) shape.push_back(columns);
  at_place({"the product"}, [&] { checked_size(shape); });
  if (operands.c) broadcast(*operands.c, shape);
  if (operands.bias) broadcast(*operands.bias, shape);
  return shape;
}

Array depth_last(Array array, const Operands& operands, bool is_b) {
  if (array.shape.empty()) return with_axis(with_axis(std::move(array), 0), 0);
  if (array.shape.size() == 1) return with_axis(std::move(array), 0);
  if (is_b ? !operands.transpose_b : operands.transpose_a) return transposed(std::move(array));
  return array;
}

}  // namespace mmalab
