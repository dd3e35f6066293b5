#include <map>

#include "bindings/python/bindings.h"
#include "matrix/scaling/layer.h"
#include "matrix/scaling/layouts.h"
#include "matrix/verify/idle_options.h"

namespace mmalab {
namespace {

using MaybeArray = std::optional<Array>;

Scaling make_scaling(const MaybeArray& by, bool swizzled, bool reciprocal) {
  return {"", by, swizzled, reciprocal};
}

Operands make_operands(const Array& a, const std::variant<Array, Layer>& b,
                       const std::vector<MaybeArray>& others, const CastRule& rule,
                       const std::pair<Scaling, Scaling>& scalings, const std::string& recipes) {
  const Layer* layer = std::get_if<Layer>(&b);
  Operands operands{.a = with_blocks_unpacked(a, others.at(1)),
                    .b = layer != nullptr ? layer->weight : std::get<Array>(b),
                    .c = others.at(0),
                    .scale_a = others.at(1),
                    .scale_b = others.at(2),
                    .factor_a = others.at(3),
                    .factor_b = others.at(4),
                    .rule = rule,
                    .bias = others.at(5),
                    .scaling_a = scalings.first,
                    .scaling_b = scalings.second};
  if (!recipes.empty()) at_place({"quantise"}, [&] { operands.set_recipes(recipes); });
  if (layer != nullptr) return with_layer(operands, *layer);
  return operands;
}

// Each row of A with the same row of B, as a batch of 1 x 1 products.
Operands as_dots(Operands operands) {
  const auto as_row = [](Array& array) {
    if (!array.shape.empty()) array = with_axis(array, array.shape.size() - 1);
  };
  as_row(operands.a);
  as_row(operands.b);
  for (auto* other : {&operands.scale_a, &operands.scale_b, &operands.factor_a, &operands.factor_b,
                      &operands.scaling_a.by, &operands.scaling_b.by}) {
    if (*other) as_row(**other);
  }
  for (auto* addend : {&operands.c, &operands.bias}) {
    if (!*addend) continue;
    const std::size_t axes = (*addend)->shape.size();
    *addend = with_axis(with_axis(**addend, axes), axes);
  }
  operands.transpose_b = true;
  return operands;
}

// What unit_for_operands() reads of the operands, as text.
std::string kinds_of(const Operands& operands) {
  std::string text = operands.usual.a + "," + operands.usual.b + "," + operands.usual.scale;
  for (const Array* array : {&operands.a, &operands.b}) {
    text += array->from_text ? ",text " : ",";
    text += array->format ? array->format->name : std::to_string(array->item_bytes);
  }
  return text + (operands.is_sparse ? ",sparse," : ",") + operands.scaling_a.recipe + "," +
         operands.scaling_b.recipe;
}

// Whether a layer or a recipe says which formats are meant.
bool implies_formats(const Operands& operands) {
  return !operands.usual.a.empty() || operands.scaling_a.names_recipe() ||
         operands.scaling_b.names_recipe();
}

// Parsing takes longer than a small product does.
Schedule recent_schedule(const std::string& text, const DesignUnit& unit) {
  constexpr std::size_t kMostSchedules = 64;
  thread_local std::map<std::string, Schedule> schedules;
  if (!unit.design->formats.empty()) return parse_schedule(text, unit.design->formats);
  if (const auto found = schedules.find(text); found != schedules.end()) return found->second;
  if (schedules.size() == kMostSchedules) schedules.clear();
  return schedules.emplace(text, parse_schedule(text)).first->second;
}

Product make_product(const Operands& operands, const DesignUnit& unit,
                     const std::string& schedule) {
  const nb::gil_scoped_release unlocked;
  const Schedule parsed = recent_schedule(schedule, unit);
  if (unit.named.is_sparse) return {operands, unit.named, parsed, check_signals};
  return {operands, unit.named.unit, parsed, check_signals};
}

// Lets go of the memory of a, b and c. Their names and formats stay, for product_like().
void release_arrays(Operands& operands) {
  for (Array* array : {&operands.a, &operands.b, operands.c ? &*operands.c : nullptr}) {
    if (array != nullptr) *array = {.name = array->name, .format = array->format};
  }
}

// The product of other NumPy arrays, which have the same types.
Product product_like(Operands operands, nb::handle a, nb::handle b, nb::handle c,
                     const DesignUnit& unit, const std::string& schedule) {
  point_at_buffer(operands.a, a);
  point_at_buffer(operands.b, b);
  if (operands.c) point_at_buffer(*operands.c, c);
  return make_product(operands, unit, schedule);
}

std::vector<std::string> idle_notes(Operands operands, const DesignUnit& unit,
                                    const UnitQuery& query, const std::string& schedule) {
  // A rounding is never idle here: a program gives it once, for arrays of whatever type.
  CastRule& rule = operands.rule;
  if (is_stochastic(rule.rounding.value_or(Rounding::kNearestEven))) rule.seed = 0;
  rule.rounding.reset();
  return idle_option_notes(operands, unit.named.unit, query.settings, schedule,
                           recent_schedule(schedule, unit), unit.design->formats);
}

// One operand with K last; how many elements share a block scale, and a factor; and the reports.
std::tuple<Array, MaybeArray, MaybeArray, std::pair<std::size_t, std::size_t>,
           std::vector<ConversionReport>>
prepare_side(Operands operands, bool is_b, const DesignUnit& unit, const std::string& schedule) {
  const nb::gil_scoped_release unlocked;
  operands.is_sparse = operands.is_sparse || unit.named.is_sparse;
  const Schedule parsed = recent_schedule(schedule, unit);
  const Heartbeat heartbeat = check_signals;
  SideMaker maker(operands, unit.named.unit, parsed, heartbeat);
  const auto [elements, scales, factors] = maker.side(is_b);
  const std::size_t lanes =
      scale_along_depth(unit.named.unit, operands).value_or(BlockScale()).lanes;
  return {elements, scales, factors, {lanes, parsed.factor_block}, maker.reports};
}

}  // namespace

void bind_products(nb::module_& module) {
  nb::class_<Scaling>(module, "Scaling")
      .def(nb::new_(&make_scaling), nb::arg("by").none(), nb::arg("swizzled"),
           nb::arg("reciprocal"));
  nb::class_<Layer>(module, "Layer")
      .def_ro("layout", &Layer::layout)
      .def_ro("weight", &Layer::weight)
      .def_ro("scales", &Layer::scales)
      .def_ro("factor", &Layer::factor)
      .def_ro("input_factor", &Layer::input_factor)
      .def_ro("factors_divide", &Layer::factors_divide);
  module.def("read_layer", &read_layer, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<Operands>(module, "Operands")
      .def(nb::new_(&make_operands))
      .def_rw("is_sparse", &Operands::is_sparse)
      .def_ro("a", &Operands::a)
      .def_ro("b", &Operands::b)
      .def_prop_ro("kinds", &kinds_of)
      .def_prop_ro("implies_formats", &implies_formats)
      .def("release_arrays", &release_arrays)
      .def("product_like", &product_like, nb::arg("a"), nb::arg("b"), nb::arg("c").none(),
           nb::arg("unit"), nb::arg("schedule"))
      .def("as_dots", &as_dots);
  module.def("idle_notes", &idle_notes);
  module.def("prepare_side", &prepare_side);
  nb::class_<Product>(module, "Product")
      .def(nb::new_(&make_product))
      .def_prop_ro("reports", &Product::reports, nb::rv_policy::copy)
      .def(
          "run",
          [](const Product& self, int threads, nb::handle progress) {
            const nb::gil_scoped_release unlocked;
            return self.run(interruptible(threads, progress));
          },
          nb::arg("threads"), nb::arg("progress").none());
}

}  // namespace mmalab
