#include "model/netlist/changes.h"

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

std::vector<KnobChange> neighbours_of(const Unit& unit) {
  std::vector<KnobChange> changes;
  for (const Knob& knob : all_knobs()) {
    if (!knob.applies_to(unit.wiring)) continue;
    const auto offer = [&](const std::string& value, const char* step) {
      const Setting setting{knob.name, value};
      try {
        const Unit changed = with_knob(unit, knob.name, value);
        require_effect(changed, {&setting, 1});
        if (changed == unit || !is_buildable(changed)) return;
        const bool has_group = step != nullptr && !knob.topic.empty();
        changes.push_back({has_group ? knob.topic + step : "", setting, changed});
      } catch (const Error&) {
        return;  // beyond the knob's range, or idle
      }
    };
    const KnobValues& values = knob.values;
    if (const auto own = parse_integer(knob.get(unit)); own && values.numbers) {
      offer(concat(values.doubles ? *own / 2 : *own - 1), values.doubles ? " halved" : " - 1");
      offer(concat(values.doubles ? *own * 2 : *own + 1), values.doubles ? " doubled" : " + 1");
    }
    for (const std::string& word : values.words) offer(word, values.numbers ? nullptr : "");
  }
  return changes;
}

std::vector<KnobChange> one_knob_changes(const Unit& unit) {
  std::vector<KnobChange> changes = neighbours_of(unit);
  std::erase_if(changes, [](const KnobChange& change) { return change.group.empty(); });
  return changes;
}

}  // namespace mmalab
