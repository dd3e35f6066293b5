#include "matrix/verify/datapaths.h"

#include <algorithm>

#include "model/designs/catalog.h"

namespace mmalab {
namespace {

void add_unit(std::vector<SharedDatapath>& datapaths, const NamedUnit& named,
              const Design& design) {
  const auto same = std::ranges::find(datapaths, named.unit, &SharedDatapath::unit);
  if (same == datapaths.end()) {
    datapaths.push_back({{named}, &design});
  } else if (std::ranges::count(same->units, named.label(), &NamedUnit::label) == 0) {
    same->units.push_back(named);
  }
}

}  // namespace

std::vector<SharedDatapath> datapaths_for(const std::vector<Design>& designs,
                                          const UnitQuery& query, bool has_scales) {
  std::vector<SharedDatapath> datapaths;
  std::string first_misfit;
  for (const Design& design : designs) {
    const auto differs = [&](const std::string& asked, const Format& format) {
      return !asked.empty() && format_named(asked, design.formats) != format;
    };
    for (NamedUnit named : units_of(design)) {
      const Unit& unit = named.unit;
      if (differs(query.a, unit.a) || differs(query.b, unit.b) || differs(query.acc, unit.acc) ||
          (unit.scale && !has_scales)) {
        continue;
      }
      if (!query.instr.empty() || has_scales || !query.settings.empty() || query.sparse) {
        const std::string scale = unit.scale ? scale_text(*unit.scale) : "none";
        try {
          named = select_unit(
              design, {query.instr.empty() ? named.instr : query.instr, unit.a.name, unit.b.name,
                       unit.acc.name, query.scale.empty() ? scale : query.scale, query.settings,
                       query.sparse});
        } catch (const NoSuchUnit&) {
          continue;
        } catch (const Error& error) {
          if (first_misfit.empty()) first_misfit = error.what();
          continue;
        }
      }
      add_unit(datapaths, named, design);
    }
  }
  if (datapaths.empty() && !first_misfit.empty()) throw Error(first_misfit);
  return datapaths;
}

std::vector<SharedDatapath> shallower_datapaths(const std::vector<SharedDatapath>& datapaths) {
  // m16n8k8 for 16 bits, and m16n8k4 for tf32.
  constexpr int kBitsOfARow = 128;
  std::vector<SharedDatapath> result;
  for (const SharedDatapath& datapath : datapaths) {
    const Unit& unit = datapath.unit();
    const int bits = unit.a.bits();
    if ((bits != 16 && bits != 32) || unit.k || unit.scale || unit.n_fma <= kBitsOfARow / bits)
      continue;
    for (NamedUnit named : datapath.units) {
      if (named.instr != "mma" || !may_be_nvidia(named)) continue;
      named.unit.k = kBitsOfARow / bits;
      add_unit(result, named, *datapath.design);
    }
  }
  for (SharedDatapath& datapath : result) datapath.rarity = 1;
  return result;
}

bool is_plain_core(const NamedUnit& named) {
  return named.instr == "ffma";
}

bool may_be_nvidia(const NamedUnit& named) {
  const auto gpu = std::ranges::find(builtin_gpus(), named.arch, &Design::arch);
  return gpu == builtin_gpus().end() || gpu->description.starts_with("NVIDIA");
}

}  // namespace mmalab
