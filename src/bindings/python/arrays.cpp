#include "bindings/python/bindings.h"
#include "matrix/files/matrix_file.h"
#include "matrix/files/printout.h"
#include "matrix/scaling/quantiser.h"
#include "matrix/verify/digest.h"
#include "model/netlist/knobs.h"

namespace mmalab {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Buffer = nb::ndarray<nb::ro, nb::device::cpu>;

Array array_over(const Buffer& codes, const std::optional<Format>& format, const std::string& name,
                 bool from_text) {
  Array array{.name = name,
              .format = format,
              .item_bytes = static_cast<int>(codes.itemsize()),
              .data = static_cast<const char*>(codes.data()),
              .owner = std::make_shared<Buffer>(codes),
              .from_text = from_text};
  if (array.item_bytes > 8 || (format && array.item_bytes < code_bytes(*format))) {
    throw Error(name, " has elements of ", array.item_bytes,
                " bytes, which do not suit its format");
  }
  for (std::size_t axis = 0; axis < codes.ndim(); ++axis) {
    array.shape.push_back(codes.shape(axis));
    array.strides.push_back(codes.stride(axis) * array.item_bytes);
  }
  checked_size(array.shape);
  return array;
}

// Unsigned integers over the array's own memory.
nb::ndarray<nb::numpy> codes_of(const Array& array) {
  std::vector<std::int64_t> strides;
  for (const std::ptrdiff_t stride : array.strides) strides.push_back(stride / array.item_bytes);
  const nb::capsule owner(new Array(array),
                          [](void* held) noexcept { delete static_cast<Array*>(held); });
  const nb::dlpack::dtype type{static_cast<std::uint8_t>(nb::dlpack::dtype_code::UInt),
                               static_cast<std::uint8_t>(8 * array.item_bytes), 1};
  return {const_cast<char*>(array.data),
          array.shape.size(),
          array.shape.data(),
          owner,
          strides.data(),
          type};
}

CastRule make_rule(const std::string& rounding, const std::string& overflow, bool flush,
                   std::uint64_t seed, int random_bits) {
  CastRule rule{.flush = flush, .random_bits = random_bits, .seed = seed};
  if (!rounding.empty()) at_place({"rounding"}, [&] { rule.set_rounding(rounding); });
  if (!overflow.empty()) {
    rule.overflow = at_place({"overflow"}, [&] { return value_in(kOverflowNames, overflow); });
  }
  return rule;
}

// Without a scale, the recipe's usual one.
Quantised quantise_array(const Array& source, const Format& element, std::string scale,
                         const CastRule& rule, const std::string& recipe,
                         const std::optional<Array>& scales, const std::optional<Array>& factor) {
  if (scale.empty()) scale = recipe.empty() ? "ue8m0/32" : usual_scale(recipe_named(recipe));
  QuantiseRequest request{element, std::nullopt, recipe, scales, factor, rule};
  if (scale.empty() || scale == "none") {
    if (!scales) std::swap(request.scales, request.factor);  // fp8's factors are its only scales
  } else {
    request.scale = parse_scale(scale);
  }
  return quantise(source, request, check_signals);
}

void write_array(const std::string& path, const Array& array) {
  MatrixOutput output(path);
  output.commit(
      in_c_order(array.format && output.holds(*array.format) ? array : as_numpy_values(array)));
}

// For pickle.
using ReportState = std::pair<std::vector<std::string>, std::vector<std::uint64_t>>;

ReportState report_state(const ConversionReport& report) {
  const CastCounts& counts = report.counts;
  return {{report.name, report.from, report.to, report.method},
          {counts.values, counts.rounded, counts.flushed, counts.overflowed, counts.subnormal}};
}

void restore_report(ConversionReport& self, const ReportState& state) {
  const auto& [words, counts] = state;
  const CastCounts cast{counts.at(0), counts.at(1), counts.at(2), counts.at(3), counts.at(4)};
  new (&self) ConversionReport{words.at(0), words.at(1), words.at(2), words.at(3), cast};
}

void bind_report(nb::module_& module) {
  using Report = ConversionReport;
  nb::class_<Report>(module, "Report", "What a conversion did to the values of an array.")
      .def_prop_ro("values", [](const Report& self) { return self.counts.values; })
      .def_prop_ro("rounded", [](const Report& self) { return self.counts.rounded; })
      .def_prop_ro("flushed", [](const Report& self) { return self.counts.flushed; })
      .def_prop_ro("overflowed", [](const Report& self) { return self.counts.overflowed; })
      .def_prop_ro("subnormal", [](const Report& self) { return self.counts.subnormal; })
      .def_prop_ro("changed", [](const Report& self) { return self.counts.changed(); })
      .def("__repr__", &Report::text)
      .def("__getstate__", &report_state)
      .def("__setstate__", &restore_report);
}

}  // namespace

void bind_arrays(nb::module_& module) {
  bind_report(module);
  nb::class_<Array>(module, "Array")
      .def(nb::new_(&array_over), nb::arg("codes"), nb::arg("format").none(), nb::arg("name"),
           nb::arg("from_text"))
      .def_ro("format", &Array::format, nb::rv_policy::copy)
      .def_ro("notes", &Array::notes)
      .def("require_whole", &require_whole)
      .def("sha256", &sha256_of, Unlocked())
      .def("codes", &codes_of)
      .def("as_numpy_values", &as_numpy_values, Unlocked())
      .def("unpacked", &unpacked_nibbles, nb::arg("format").none(), Unlocked());
  nb::class_<CastRule>(module, "CastRule").def(nb::new_(&make_rule));

  module.def("read_matrix_file", &read_matrix_file, Unlocked());
  module.def("parse_printout",
             [](const std::string& text) { return parse_printout(text, "claimed"); });
  module.def("convert", [](const Array& source, const Format& format, const CastRule& rule) {
    const nb::gil_scoped_release unlocked;
    Converted converted = convert_array(source, format, rule, check_signals);
    return std::pair(converted.array, converted.report);
  });
  nb::class_<Quantised>(module, "Quantised")
      .def_ro("elements", &Quantised::elements)
      .def_ro("scales", &Quantised::scales)
      .def_ro("factor", &Quantised::factor)
      .def_ro("divisor", &Quantised::divisor)
      .def_ro("report", &Quantised::report, nb::rv_policy::copy);
  module.def("quantise", &quantise_array, nb::arg("source"), nb::arg("element"), nb::arg("scale"),
             nb::arg("rule"), nb::arg("recipe"), nb::arg("scales").none(), nb::arg("factor").none(),
             Unlocked());
  module.def("recipes", [] { return names_in(scale_recipes()); });
  module.def("write_matrix_file", &write_array, Unlocked());
}

}  // namespace mmalab
