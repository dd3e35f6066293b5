// The built-in designs as a study's folder keeps them.
#include "bindings/python/bindings.h"
#include "model/designs/catalog.h"

namespace mmalab {

std::span<const EmbeddedFile> earlier_catalog_files();

namespace {

struct Catalog {
  std::vector<Design> designs;
};

Catalog make_catalog(const TextPairs& texts) {
  std::vector<EmbeddedFile> files;
  files.reserve(texts.size());
  for (const auto& [name, text] : texts) files.push_back({name, text});
  return {parse_designs(files)};
}

TextPairs texts_of(std::span<const EmbeddedFile> files) {
  TextPairs texts;
  for (const EmbeddedFile& file : files) texts.emplace_back(file.name, file.text);
  return texts;
}

DesignUnit select_among(const Catalog& self, const std::string& arch, const UnitQuery& query) {
  const auto design = std::make_shared<const Design>(load_design_among(self.designs, arch));
  return {design, select_unit(*design, query)};
}

std::vector<DesignUnit> units_among(const Catalog& self, const std::string& arch) {
  const auto design = std::make_shared<const Design>(load_design_among(self.designs, arch));
  std::vector<DesignUnit> units;
  for (const NamedUnit& named : units_of(*design)) units.push_back({design, named});
  return units;
}

}  // namespace

void bind_catalogs(nb::module_& module) {
  nb::class_<Catalog>(module, "Catalog")
      .def(nb::new_(&make_catalog))
      .def("select_unit", &select_among)
      .def("units", &units_among);
  module.def("builtin_files", [] { return texts_of(builtin_files()); });
  module.def("earlier_catalogs", [] { return texts_of(earlier_catalog_files()); });
}

}  // namespace mmalab
