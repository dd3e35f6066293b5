#include "bindings/python/bindings.h"
#include "bounds/witness.h"

namespace mmalab {
namespace {

// relative, absolute and the safe exponent; then what the relative witness attains, if asked for.
std::tuple<double, double, std::optional<int>, std::optional<double>> error_bound(
    const DesignUnit& unit, std::size_t depth, const std::string& schedule, bool is_normal,
    bool has_c, bool with_witness) {
  const nb::gil_scoped_release unlocked;
  const BoundQuestion question{unit.named.unit, depth,
                               parse_schedule(schedule, unit.design->formats),
                               is_normal ? OperandSet::kNormal : OperandSet::kAll, has_c};
  const ErrorBound bound = derive_bound(question);
  std::optional<double> attained;
  if (with_witness)
    attained = find_witness(question, bound, BoundPart::kRelative).attained.double_below();
  return {bound.relative.total().value().double_above(),
          bound.absolute.total().value().double_above(), bound.safe_exponent, attained};
}

}  // namespace

void bind_bounds(nb::module_& module) {
  module.def("error_bound", &error_bound, nb::arg("unit"), nb::arg("depth"), nb::arg("schedule"),
             nb::arg("is_normal"), nb::arg("has_c"), nb::arg("with_witness"));
}

}  // namespace mmalab
