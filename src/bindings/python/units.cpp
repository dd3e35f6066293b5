#include "bindings/python/bindings.h"
#include "matrix/kernels/kernels.h"
#include "model/blocks/value.h"
#include "model/designs/catalog.h"
#include "model/designs/design_file.h"
#include "vectors/replay/set_unit.h"

namespace mmalab {
namespace {

std::vector<Setting> settings_of(const TextPairs& knobs) {
  std::vector<Setting> settings;
  for (const auto& [knob, value] : knobs) settings.push_back({knob, value});
  return settings;
}

UnitQuery make_query(const std::string& instr, const std::string& inputs, const std::string& acc,
                     const std::string& scale, const TextPairs& knobs) {
  UnitQuery query{.instr = instr, .acc = acc, .scale = lower_case(scale)};
  query.set_inputs(inputs);
  query.settings = settings_of(knobs);
  return query;
}

DesignUnit select_in(const std::string& arch, const UnitQuery& query, const Operands* operands,
                     const std::string& schedule) {
  auto design = std::make_shared<const Design>(load_design(arch));
  return {design,
          operands != nullptr
              ? unit_for_operands(*design, query_for_kernel(*design, query, schedule), *operands)
              : select_unit(*design, query)};
}

std::vector<DesignUnit> units_in(const std::string& arch) {
  const auto design = std::make_shared<const Design>(load_design(arch));
  std::vector<DesignUnit> units;
  for (const NamedUnit& named : units_of(*design)) units.push_back({design, named});
  return units;
}

TextPairs knobs_of(const DesignUnit& self) {
  TextPairs knobs;
  for (const Knob& knob : all_knobs()) {
    const Unit& unit = self.named.unit;
    if (knob.applies_to(unit.wiring)) knobs.emplace_back(knob.name, knob.get(unit));
  }
  return knobs;
}

// For pickle. A user's own format cannot be found again by its name.
using FormatState = std::tuple<std::string, bool, int, int, int, bool, std::string, bool, int, int>;

auto fields_of(Format& format, std::string& nan_codes) {
  return std::tie(format.name, format.is_signed, format.exp_bits, format.frac_bits, format.bias,
                  format.has_infinity, nan_codes, format.has_zero, format.padding_bits,
                  format.integer_bits);
}

FormatState state_of(Format format) {
  std::string nan_codes = name_in(kNanCodesNames, format.nan_codes);
  return fields_of(format, nan_codes);
}

void restore_format(Format& self, const FormatState& state) {
  std::string nan_codes;
  fields_of(*new (&self) Format, nan_codes) = state;
  self.nan_codes = value_in(kNanCodesNames, nan_codes);
  // Only built-in formats have any, and 0.1.0's state has no place for them.
  if (const auto builtin = find_format(self.name)) self.unused_bits = builtin->unused_bits;
}

void bind_format(nb::module_& module) {
  nb::class_<Format>(module, "Format", "A number format.")
      .def("__init__",
           [](Format* self, const std::string& name) { new (self) Format(format_named(name)); })
      .def("__getstate__", &state_of)
      .def("__setstate__", &restore_format)
      .def_ro("name", &Format::name)
      .def_ro("is_signed", &Format::is_signed)
      .def_ro("exp_bits", &Format::exp_bits)
      .def_ro("frac_bits", &Format::frac_bits)
      .def_ro("bias", &Format::bias)
      .def_ro("has_infinity", &Format::has_infinity)
      .def_prop_ro("bits", &Format::bits)
      .def_prop_ro("is_integer", &Format::is_integer)
      .def_prop_ro("largest",
                   [](const Format& self) { return to_double(self, largest_code(self)); })
      .def_prop_ro("has_nan", &Format::has_nan)
      .def_prop_ro("precision",
                   [](const Format& self) {
                     return self.is_integer() ? self.integer_bits : self.precision();
                   })
      .def_prop_ro("min_exponent",
                   [](const Format& self) { return decoded_type(self).min_exponent; })
      .def_prop_ro("max_exponent",
                   [](const Format& self) { return decoded_type(self).max_exponent; })
      .def(
          "__eq__", [](const Format& x, const Format& y) { return x == y; }, nb::is_operator())
      .def("__hash__", [](const Format& self) { return std::hash<std::string>()(self.name); })
      .def("__str__", [](const Format& self) { return self.name; })
      .def("__repr__", [](const Format& self) { return concat("Format('", self.name, "')"); });
}

}  // namespace

void bind_units(nb::module_& module) {
  bind_format(module);
  nb::class_<UnitQuery>(module, "UnitQuery")
      .def(nb::new_(&make_query))
      .def_rw("sparse", &UnitQuery::sparse);
  nb::class_<DesignUnit>(module, "Unit")
      .def_prop_ro("arch", [](const DesignUnit& self) { return self.named.arch; })
      .def_prop_ro("instr", [](const DesignUnit& self) { return self.named.instr; })
      .def_prop_ro("label", [](const DesignUnit& self) { return self.named.label(); })
      .def_prop_ro(
          "evidence",
          [](const DesignUnit& self) { return name_in(kEvidenceNames, self.named.evidence); })
      .def_prop_ro("unconfirmed", [](const DesignUnit& self) { return self.named.unconfirmed; })
      .def_prop_ro("a", [](const DesignUnit& self) { return self.named.unit.a; })
      .def_prop_ro("b", [](const DesignUnit& self) { return self.named.unit.b; })
      .def_prop_ro("acc", [](const DesignUnit& self) { return self.named.unit.acc; })
      .def_prop_ro("scale",
                   [](const DesignUnit& self) {
                     const auto& scale = self.named.unit.scale;
                     return scale ? scale_text(*scale) : "none";
                   })
      .def_prop_ro("knobs", &knobs_of)
      .def("changed",
           [](const DesignUnit& self, const TextPairs& knobs) {
             return DesignUnit{self.design,
                               changed_unit(self.named, settings_of(knobs), *self.design)};
           })
      .def("arguments",
           [](const DesignUnit& self) { return unit_arguments(self.named, *self.design); })
      .def("toml", [](const DesignUnit& self,
                      const std::string& name) { return design_text(self.named.unit, name); })
      .def("same_as",
           [](const DesignUnit& x, const DesignUnit& y) { return x.named.unit == y.named.unit; });
  module.def("select_unit", &select_in, nb::arg("arch"), nb::arg("query"),
             nb::arg("operands").none(), nb::arg("schedule") = "");
  module.def("is_design_path", [](const std::string& arch) { return is_design_path(arch); });
  module.def("units", &units_in);
  module.def("gpus", [] { return names_in(builtin_gpus()); });
}

}  // namespace mmalab
