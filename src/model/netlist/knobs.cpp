#include "model/netlist/knobs.h"

#include <algorithm>

namespace mmalab {
namespace {

// A knob carries over if both wirings have it, unless it is only the old wiring's default.
Unit rewired(const Unit& unit, Wiring wiring) {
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
  if (unit.c == unit.acc) unit.c.reset();
  return unit;
}

std::vector<Setting> settings_between(const Unit& from, const Unit& to) {
  const Unit start = from.wiring == to.wiring ? from : rewired(from, to.wiring);
  std::vector<Setting> settings;
  for (const Knob& knob : all_knobs()) {
    if (knob.is_alias || !knob.applies_to(to.wiring)) continue;
    if (knob.get(knob.name == "wiring" ? from : start) != knob.get(to)) {
      settings.push_back({knob.name, knob.get(to), {}});
    }
  }
  return settings;
}

void require_effect(const Unit& unit, std::span<const Setting> settings) {
  const bool adds_c_after = unit.c_place == CPlace::kAfterProducts;
  const bool is_random = is_stochastic(unit.rounding) ||
                         (adds_c_after && is_stochastic(unit.c_rounding.value_or(unit.rounding)));
  for (const Setting& setting : settings) {
    const auto refuse_if = [&](const char* knob, bool is_idle, const char* reason) {
      if (setting.knob != knob || !is_idle) return;
      at_place(setting.place, [&] { throw Error(knob, " has no effect ", reason); });
    };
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
