#include "model/netlist/changes.h"

#include "model/netlist/graph_parameters.h"
#include "model/netlist/netlist.h"

namespace mmalab {
namespace {

// The values beside a block's own, each with the name of its step if `coverage` counts it.
std::vector<std::pair<std::string, const char*>> values_beside(const GraphParameter& parameter,
                                                               const std::string* own) {
  std::vector<std::pair<std::string, const char*>> values;
  for (const std::string& word : parameter.words) {
    if (!word.starts_with("sr")) values.emplace_back(word, parameter.numbers ? nullptr : "");
  }
  if (own == nullptr) return values;
  if (parameter.name == "complement") values.emplace_back("none", "");
  const auto parts = split(*own, ',');
  for (std::size_t i = 0; i < parts.size() && parameter.numbers; ++i) {
    const auto number = parse_integer(parts[i]);
    if (!number) continue;
    for (const int step : {-1, 1}) {
      std::vector<std::string> items(parts.begin(), parts.end());
      items[i] = concat(*number + step);
      values.emplace_back(join(items, ","), step < 0 ? " - 1" : " + 1");
    }
  }
  return values;
}

// A block's parameter that only follows a knob is changed through the knob.
void add_block_changes(const Unit& unit, std::vector<KnobChange>& changes) {
  const Netlist netlist = expand(unit);
  for (const GraphBlock& block : unit.graph.blocks) {
    for (const GraphParameter& parameter : graph_parameters()) {
      const std::string* own = block.find(parameter.name);
      if (!parameter.applies_to(block) || (own == nullptr && parameter.has_knob)) continue;
      for (const auto& [value, step] : values_beside(parameter, own)) {
        const Setting setting{concat(block.name, ".", parameter.name), value};
        try {
          const Unit changed = with_knob(unit, setting.knob, value);
          if (expand(changed) == netlist || !is_buildable(changed)) continue;
          const bool has_group = step != nullptr && !parameter.topic.empty();
          changes.push_back({has_group ? parameter.topic + step : "", setting, changed});
        } catch (const Error&) {
          continue;  // beyond the parameter's range, or at odds with another
        }
      }
    }
  }
}

}  // namespace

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
  if (knob.find('.') != std::string_view::npos) {
    unit.graph.set(knob, value, formats_of(unit));
  } else {
    knob_named(knob).set(unit, value, formats_of(unit));
  }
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
  if (unit.wiring == Wiring::kGraph) add_block_changes(unit, changes);
  return changes;
}

std::vector<KnobChange> one_knob_changes(const Unit& unit) {
  std::vector<KnobChange> changes = neighbours_of(unit);
  std::erase_if(changes, [](const KnobChange& change) { return change.group.empty(); });
  return changes;
}

}  // namespace mmalab
