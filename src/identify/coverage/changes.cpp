#include "identify/coverage/changes.h"

#include "model/netlist/netlist.h"

namespace mmalab {

bool is_buildable(const Unit& unit) {
  try {
    expand(unit);
    if (unit.c) expand(chained(unit));
    return true;
  } catch (const Error&) {
    return false;
  }
}

Unit with_knob(Unit unit, std::string_view knob, std::string_view value) {
  knob_named(knob).set(unit, value, formats_of(unit));
  return unit;
}

std::vector<KnobChange> one_knob_changes(const Unit& unit) {
  std::vector<KnobChange> changes;
  const auto offer = [&](const char* group, const char* knob, const std::string& value) {
    if (!knob_named(knob).applies_to(unit.wiring)) return;
    try {
      const Unit changed = with_knob(unit, knob, value);
      if (changed != unit && is_buildable(changed))
        changes.push_back({group, {knob, value}, changed});
    } catch (const Error&) {
      return;  // beyond the knob's range
    }
  };
  offer("N halved", "n_fma", concat(unit.n_fma / 2));
  offer("N doubled", "n_fma", concat(unit.n_fma * 2));
  if (unit.fraction_bits) {
    offer("F - 1", "fraction_bits", concat(*unit.fraction_bits - 1));
    offer("F + 1", "fraction_bits", concat(*unit.fraction_bits + 1));
  }
  if (unit.exponent_floor) {
    offer("floor - 1", "exponent_floor", concat(*unit.exponent_floor - 1));
    offer("floor + 1", "exponent_floor", concat(*unit.exponent_floor + 1));
  }
  for (const char* mode : {"rz", "rd", "rne"}) offer("alignment rounding", "align_rounding", mode);
  for (const auto& mode : kRoundingNames) {
    if (!is_stochastic(mode.value)) offer("final rounding", "rounding", std::string(mode.name));
  }
  for (const char* truth : {"true", "false"}) offer("flushing of inputs", "flush_inputs", truth);
  for (const char* truth : {"true", "false"})
    offer("flushing of products", "flush_products", truth);
  for (const char* truth : {"true", "false"}) offer("flushing of outputs", "flush_outputs", truth);
  return changes;
}

}  // namespace mmalab
