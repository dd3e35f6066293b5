#include "bindings/python/bindings.h"
#include "matrix/scaling/layer.h"
#include "matrix/scaling/layouts.h"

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
  at_place({"quantise"}, [&] { operands.set_recipes(recipes); });
  return layer != nullptr ? with_layer(operands, *layer) : operands;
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

Product make_product(const Operands& operands, const DesignUnit& unit,
                     const std::string& schedule) {
  const nb::gil_scoped_release unlocked;
  return {operands, unit.named, parse_schedule(schedule, unit.design->formats), check_signals};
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
      .def("as_dots", &as_dots);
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
