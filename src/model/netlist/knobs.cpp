#include "model/netlist/knobs.h"

#include <algorithm>
#include <set>

#include "model/netlist/changes.h"
#include "model/netlist/graph_parameters.h"
#include "model/netlist/graph_wiring.h"

namespace mmalab {
namespace {

Unit rewired(const Unit& unit, Wiring wiring) {
  return wiring == Wiring::kGraph ? as_graph(unit) : with_shared_knobs(unit, wiring);
}

bool names_a_block(std::string_view name) {
  return name.find('.') != std::string_view::npos;
}

void set_block_parameters(Unit& unit, std::span<const Setting> settings,
                          std::span<const Format> custom) {
  std::set<std::string> seen;
  for (const Setting& setting : settings) {
    if (!names_a_block(setting.knob)) continue;
    at_place(setting.place, [&] {
      const std::string key = setting_name(setting.knob);
      if (unit.wiring != Wiring::kGraph) {
        throw Error(key, " names a block of a graph, and the wiring is ",
                    name_in(kWiringNames, unit.wiring), "; wiring=graph makes a graph of it");
      }
      if (!seen.insert(key).second) throw Error(key, " is set twice");
      at_place({key}, [&] { unit.graph.set(key, setting.value, custom); });
    });
  }
}

// One for each parameter that differs, if that is all; otherwise the whole graph.
std::vector<Setting> graph_settings_between(const Graph& from, const Graph& to) {
  std::vector<Setting> whole{{"graph", graph_text(to)}};
  std::vector<Setting> settings;
  Graph changed = from;
  for (const GraphBlock& block : to.blocks) {
    const GraphBlock* old = from.find(block.name);
    if (old == nullptr && !is_port_name(block.name)) return whole;
    for (const GraphParameter& parameter : graph_parameters()) {
      const auto value_in_block = [&](const GraphBlock* holder) -> std::string {
        const std::string* value = holder != nullptr ? holder->find(parameter.name) : nullptr;
        return value != nullptr ? *value : "default";
      };
      if (value_in_block(old) == value_in_block(&block)) continue;
      settings.push_back({concat(block.name, ".", parameter.name), value_in_block(&block)});
      changed.set(settings.back().knob, settings.back().value, to.formats);
    }
  }
  return changed == to ? settings : whole;
}

// Whether each block that the knob gives a default to has a value of its own.
bool is_overridden(const Unit& unit, const std::string& knob) {
  Unit other = unit;
  if (knob == "rounding")
    other.rounding = unit.rounding == Rounding::kUp ? Rounding::kToOdd : Rounding::kUp;
  if (knob == "overflow")
    other.overflow = unit.overflow == Overflow::kSatNone ? Overflow::kInfinity : Overflow::kSatNone;
  if (knob == "tininess")
    other.tininess =
        unit.tininess == Tininess::kOnGrid ? Tininess::kAfterRounding : Tininess::kOnGrid;
  if (knob == "flush_inputs") other.flush_inputs = !unit.flush_inputs;
  if (knob == "flush_outputs") other.flush_outputs = !unit.flush_outputs;
  if (knob == "signed_zero") other.signed_zero = !unit.signed_zero;
  return other != unit && is_buildable(other) && expand(other) == expand(unit);
}

void apply_setting(Unit& unit, const Knob& knob, const std::string& value,
                   std::span<const Format> custom) {
  if (!knob.applies_to(unit.wiring)) {
    std::vector<std::string> names;
    names.reserve(knob.wirings.size());
    for (const Wiring wiring : knob.wirings) names.push_back(name_in(kWiringNames, wiring));
    throw Error(knob.name, " does not apply to the ", name_in(kWiringNames, unit.wiring),
                " wiring; it is for ", join(names));
  }
  Unit changed = unit;
  at_place({knob.name}, [&] { knob.set(changed, trim(value), custom); });
  unit = changed.wiring == unit.wiring ? changed : rewired(unit, changed.wiring);
}

}  // namespace

bool Knob::applies_to(Wiring wiring) const {
  return std::find(wirings.begin(), wirings.end(), wiring) != wirings.end();
}

const Knob& knob_named(std::string_view name) {
  for (const Knob& knob : all_knobs()) {
    if (knob.name == lower_case(name)) return knob;
  }
  throw Error("unknown knob ", quoted_text(name), "; the knobs are ", join(names_in(all_knobs())));
}

Unit with_shared_knobs(const Unit& unit, Wiring wiring) {
  const Unit old_default = default_unit(unit.wiring);
  Unit result = default_unit(wiring);
  for (const Knob& knob : all_knobs()) {
    if (knob.name != "wiring" && knob.applies_to(unit.wiring) && knob.applies_to(wiring) &&
        knob.get(unit) != knob.get(old_default)) {
      knob.set(result, knob.get(unit), formats_of(unit));
    }
  }
  result.a = unit.a;
  result.b = unit.b;
  result.acc = unit.acc;
  return result;
}

std::string setting_name(std::string_view name) {
  if (!names_a_block(name)) return knob_named(name).name;
  parameter_of_key(name);
  return lower_case(name);
}

Setting parse_setting(std::string_view text, const Place& place) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    at_place(place, [&] { throw Error(quoted_text(text), " is not of the form KEY=VALUE"); });
  }
  return {lower_case(trim(text.substr(0, equals))), std::string(text.substr(equals + 1)), place};
}

Unit with_settings(Unit unit, std::span<const Setting> settings, std::span<const Format> custom) {
  std::vector<const Knob*> seen;
  for (const bool wiring_pass : {true, false}) {
    for (const Setting& setting : settings) {
      if (names_a_block(setting.knob)) continue;
      at_place(setting.place, [&] {
        const Knob& knob = knob_named(setting.knob);
        if ((knob.name == "wiring") != wiring_pass) return;
        // An alias stands right after the knob that it spells.
        const Knob* original = knob.is_alias ? &knob - 1 : &knob;
        if (std::find(seen.begin(), seen.end(), original) != seen.end()) {
          throw Error(original->name, " is set twice",
                      knob.is_alias ? ", once as " + knob.name : "");
        }
        seen.push_back(original);
        apply_setting(unit, knob, setting.value, custom);
      });
    }
  }
  set_block_parameters(unit, settings, custom);
  if (unit.c == unit.acc) unit.c.reset();
  return unit;
}

std::vector<Setting> settings_between(const Unit& from, const Unit& to) {
  const Unit start = from.wiring == to.wiring ? from : rewired(from, to.wiring);
  std::vector<Setting> settings;
  for (const Knob& knob : all_knobs()) {
    if (knob.is_alias || !knob.applies_to(to.wiring)) continue;
    if (knob.name == "graph") {
      for (Setting& setting : graph_settings_between(start.graph, to.graph))
        settings.push_back(std::move(setting));
    } else if (knob.get(knob.name == "wiring" ? from : start) != knob.get(to)) {
      settings.push_back({knob.name, knob.get(to), {}});
    }
  }
  return settings;
}

void require_effect(const Unit& unit, std::span<const Setting> settings) {
  const bool adds_c_after = unit.c_place == CPlace::kAfterProducts;
  const bool is_graph = unit.wiring == Wiring::kGraph;
  const bool is_random =
      is_graph ? expand(unit).random_inputs > 0
               : is_stochastic(unit.rounding) ||
                     (adds_c_after && is_stochastic(unit.c_rounding.value_or(unit.rounding)));
  for (const Setting& setting : settings) {
    const auto refuse_if = [&](const char* knob, bool is_idle, const char* reason) {
      if (setting.knob != knob || !is_idle) return;
      at_place(setting.place, [&] { throw Error(knob, " has no effect ", reason); });
    };
    refuse_if(setting.knob.c_str(), is_graph && is_overridden(unit, setting.knob),
              "on this graph, where no block takes it; set it on a block, as BLOCK.PARAMETER");
    const bool flushes =
        unit.flush_outputs || (unit.wiring == Wiring::kPairwise && unit.flush_products);
    refuse_if("tininess", !is_graph && !flushes && unit.tininess != Tininess::kOnGrid,
              "without flush_outputs");
    refuse_if("c_rounding", unit.c_rounding && !adds_c_after, "without c_place=after");
    refuse_if("random_bits", !is_random, "without a stochastic rounding");
    refuse_if("align_rounding", !unit.fraction_bits, "on an exact alignment");
    refuse_if("keep", unit.keep > unit.acc.frac_bits, "beyond the accumulator's fraction bits");
  }
}

BlockScale parse_scale(std::string_view text, std::span<const Format> custom) {
  constexpr std::uint64_t kLongestScaleBlock = 1 << 20;
  const auto parts = split(text, '/');
  const std::uint64_t lanes = parts.size() >= 2 ? parse_unsigned(parts[1]).value_or(0) : 0;
  const std::string only = parts.size() == 3 ? lower_case(parts[2]) : "";
  const Scaled operands = only == "a"   ? Scaled::kOnlyA
                          : only == "b" ? Scaled::kOnlyB
                                        : Scaled::kBoth;
  if (lanes < 1 || lanes > kLongestScaleBlock || (parts.size() > 2 && operands == Scaled::kBoth)) {
    throw Error(quoted_text(text), " is not FORMAT/LANES, such as ue8m0/32, with 1 to ",
                kLongestScaleBlock, " lanes, and /a or /b after it to scale one operand");
  }
  return {format_named(parts[0], custom), static_cast<int>(lanes), operands};
}

std::string scale_text(const BlockScale& scale) {
  return concat(scale.format.name, "/", scale.lanes,
                !scale.scales_b()   ? "/a"
                : !scale.scales_a() ? "/b"
                                    : "");
}

}  // namespace mmalab
