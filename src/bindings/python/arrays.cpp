#include <bit>

#include "bindings/python/bindings.h"
#include "matrix/arrays/keep.h"
#include "matrix/files/matrix_file.h"
#include "matrix/files/npy_file.h"
#include "matrix/files/printout.h"
#include "matrix/scaling/quantiser.h"
#include "matrix/verify/digest.h"
#include "model/netlist/knobs.h"

namespace mmalab {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

// The memory of a Python object, which stays in place while this lives.
class HeldBuffer {
 public:
  // With no format asked for, NumPy also exports the types of ml_dtypes.
  explicit HeldBuffer(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
  }
  ~HeldBuffer() {
    const nb::gil_scoped_acquire gil;
    PyBuffer_Release(&view);
  }
  HeldBuffer(const HeldBuffer&) = delete;
  HeldBuffer& operator=(const HeldBuffer&) = delete;

  Py_buffer view{};
};

template <typename Value>
nb::capsule owner_of(const Value& value) {
  return {new Value(value), [](void* held) noexcept { delete static_cast<Value*>(held); }};
}

struct BoundKeep {
  std::shared_ptr<Keep> keep = std::make_shared<Keep>();
};

Array array_over(nb::handle codes, const Format* format, const std::string& name, bool from_text,
                 const BoundKeep* keep) {
  Array array{.name = name,
              .format = format != nullptr ? std::optional(*format) : std::nullopt,
              .from_text = from_text,
              .keep = keep != nullptr ? keep->keep : nullptr};
  point_at_buffer(array, codes);
  if (array.item_bytes > 8 || (format != nullptr && array.item_bytes < code_bytes(*format))) {
    throw Error(name, " has elements of ", array.item_bytes,
                " bytes, which do not suit its format");
  }
  return array;
}

// The bits of a DLPack tensor of any type, as unsigned integers; and that type's code and bits.
std::tuple<nb::ndarray<nb::numpy, nb::ro>, int, int> from_dlpack(
    const nb::ndarray<nb::ro, nb::device::cpu>& tensor) {
  const Shape shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
  const nb::dlpack::dtype type = tensor.dtype();
  const int bits = type.bits * type.lanes;
  if (bits < 8 || bits > 64 || !std::has_single_bit(static_cast<unsigned>(bits))) {
    throw Error("its DLPack elements have ", bits, " bits");
  }
  const nb::dlpack::dtype as_unsigned{static_cast<std::uint8_t>(nb::dlpack::dtype_code::UInt),
                                      static_cast<std::uint8_t>(bits), 1};
  return {{tensor.data(), shape.size(), shape.data(), owner_of(tensor), tensor.stride_ptr(),
           as_unsigned},
          type.code,
          bits};
}

// Over the array's own memory.
nb::ndarray<nb::numpy> items_of(const Array& array, nb::dlpack::dtype_code kind) {
  std::vector<std::int64_t> strides(array.strides.begin(), array.strides.end());
  for (std::int64_t& stride : strides) stride /= array.item_bytes;
  const nb::dlpack::dtype type{static_cast<std::uint8_t>(kind),
                               static_cast<std::uint8_t>(8 * array.item_bytes), 1};
  return {const_cast<char*>(array.data), array.shape.size(), array.shape.data(),
          owner_of(array.owner),         strides.data(),     type};
}

nb::ndarray<nb::numpy> codes_of(const Array& array) {
  return items_of(array, nb::dlpack::dtype_code::UInt);
}

// In the narrowest type of NumPy that holds them. Raw codes stay as they are.
nb::ndarray<nb::numpy> values_of(const Array& array) {
  using enum nb::dlpack::dtype_code;
  if (!array.format) return codes_of(array);
  if (numpy_kind(*array.format)) return items_of(array, array.format->is_integer() ? Int : Float);
  return values_of([&] {
    const nb::gil_scoped_release unlocked;
    return as_numpy_values(array);
  }());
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

// Without a scale, the recipe's usual one. The result comes with that scale's lanes.
std::pair<Quantised, int> quantise_array(const Array& source, const Format& element,
                                         std::string scale, const CastRule& rule,
                                         const std::string& recipe,
                                         const std::optional<Array>& scales,
                                         const std::optional<Array>& factor) {
  if (scale.empty()) scale = recipe.empty() ? "ue8m0/32" : usual_scale(recipe_named(recipe));
  QuantiseRequest request{element, std::nullopt, recipe, scales, factor, rule};
  if (scale.empty() || scale == "none") {
    if (!scales) std::swap(request.scales, request.factor);  // fp8's factors are its only scales
  } else {
    request.scale = parse_scale(scale);
  }
  return {quantise(source, request, check_signals), request.scale ? request.scale->lanes : 0};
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
      .def_ro("name", &Report::name)
      .def_prop_ro("is_quantisation",
                   [](const Report& self) { return self.to.find(" x ") != std::string::npos; })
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

void point_at_buffer(Array& array, nb::handle buffer) {
  const auto held = std::make_shared<HeldBuffer>(buffer);
  const Py_buffer& view = held->view;
  array.item_bytes = static_cast<int>(view.itemsize);
  array.shape.assign(view.shape, view.shape + view.ndim);
  array.strides.assign(view.strides, view.strides + view.ndim);
  array.data = static_cast<const char*>(view.buf);
  array.owner = held;
  checked_size(array.shape);
}

void bind_arrays(nb::module_& module) {
  bind_report(module);
  nb::class_<BoundKeep>(module, "Keep").def(nb::init<>());
  nb::class_<Array>(module, "Array")
      .def(nb::new_(&array_over), nb::arg("codes"), nb::arg("format").none(), nb::arg("name"),
           nb::arg("from_text"), nb::arg("keep").none() = nb::none())
      .def_ro("format", &Array::format, nb::rv_policy::copy)
      .def_ro("from_text", &Array::from_text)
      .def_ro("notes", &Array::notes)
      .def("require_whole", &require_whole)
      .def("sha256", &sha256_of, Unlocked())
      .def("codes", &codes_of)
      .def("values", &values_of)
      .def("unpacked", &unpacked_nibbles, nb::arg("format").none(), Unlocked());
  nb::class_<CastRule>(module, "CastRule").def(nb::new_(&make_rule));

  module.def("from_dlpack", &from_dlpack);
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
