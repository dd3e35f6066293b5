#include "bindings/python/bindings.h"
#include "model/designs/catalog.h"

namespace mmalab {
namespace {

BoundMethod multiword_method(int words, const std::string& sum,
                             const std::optional<Format>& format) {
  Multiword method{.words = words, .format = format};
  if (!sum.empty()) {
    method.sum = at_place({"word_sum"}, [&] { return value_in(kWordSumNames, sum); });
  }
  return {method};
}

BoundMethod ozaki_method(int moduli, const std::string& scaling) {
  return {
      Ozaki{moduli, at_place({"scaling"}, [&] { return value_in(kOzakiScalingNames, scaling); })}};
}

DesignUnit unit_for_method(const BoundMethod& self, const std::string& arch,
                           const UnitQuery& query) {
  const auto design = std::make_shared<const Design>(load_design(arch));
  return {design, unit_for_emulation(*design, query, self.method)};
}

std::pair<Array, std::size_t> run_method(const BoundMethod& self, const Operands& operands,
                                         const DesignUnit& unit, const std::string& schedule,
                                         int threads, nb::handle progress) {
  const nb::gil_scoped_release unlocked;
  const auto [d, failures] = emulated_product(operands, self.method, unit.named.unit,
                                              parse_schedule(schedule, unit.design->formats),
                                              interruptible(threads, progress));
  return {d, failures};
}

}  // namespace

void bind_emulation(nb::module_& module) {
  nb::class_<BoundMethod>(module, "EmulationMethod")
      .def_static("multiword", &multiword_method, nb::arg("words"), nb::arg("sum"),
                  nb::arg("format").none())
      .def_static("ozaki", &ozaki_method)
      .def("unit", &unit_for_method)
      .def("run", &run_method, nb::arg("operands"), nb::arg("unit"), nb::arg("schedule"),
           nb::arg("threads"), nb::arg("progress").none());
}

}  // namespace mmalab
