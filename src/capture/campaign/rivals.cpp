#include "capture/campaign/rivals.h"

#include "capture/campaign/known_units.h"
#include "model/netlist/netlist.h"

namespace mmalab::capture {
namespace {

std::vector<std::string> nearby_changes(const Unit& unit) {
  std::vector<std::string> changes{concat("n_fma=", unit.n_fma / 2)};
  if (2 * unit.n_fma <= unit.k.value_or(kMostLanes)) {
    changes.push_back(concat("n_fma=", 2 * unit.n_fma));
  }
  for (const char* name : {"extra_bits", "exponent_floor", "keep", "c_drop"}) {
    const auto value = parse_integer(knob_named(name).get(unit));
    if (!value) continue;
    changes.push_back(concat(name, "=", *value - 1));
    changes.push_back(concat(name, "=", *value + 1));
  }
  // Where no floor is known, try those that the 16-bit units have.
  const char* const usual_floor = unit.acc.name == "fp16" ? "-21" : "-133";
  changes.push_back(concat("exponent_floor=", unit.exponent_floor ? "none" : usual_floor));
  for (const char* name : {"flush_inputs", "flush_products", "flush_outputs", "normalise_products",
                           "product_overflow", "sticky", "signed_zero", "saturate"}) {
    changes.push_back(concat(name, knob_named(name).get(unit) == "true" ? "=false" : "=true"));
  }
  changes.insert(changes.end(), {"rounding=rz", "rounding=rne", "rounding=rna", "align_rounding=rd",
                                 "align_rounding=rne", "keep=all", "c_place=with", "c_place=after",
                                 "overflow=infinity", "overflow=sat-none", "nan=quiet"});
  return changes;
}

}  // namespace

std::vector<Rival> rivals_of(const Unit& unit) {
  std::vector<Rival> rivals;
  for (const std::string& change : nearby_changes(unit)) {
    try {
      const Unit rival = with_knobs(unit, change);
      expand(rival);
      if (rival != unit) rivals.push_back({change, rival});
    } catch (const Error&) {
      continue;  // the knob does not apply to this wiring, or has no such value
    }
  }
  return rivals;
}

}  // namespace mmalab::capture
