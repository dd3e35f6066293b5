#include "model/designs/select.h"

#include <algorithm>

#include "model/designs/spelling.h"
#include "model/netlist/netlist.h"

namespace mmalab {
namespace {

using Choices = std::vector<std::string>;

bool allows(const Choices& choices, const std::string& name) {
  return choices.empty() || std::find(choices.begin(), choices.end(), name) != choices.end();
}

void narrow(Choices& choices, const std::string& wanted, const std::string& instr) {
  if (!allows(choices, wanted)) {
    throw NoSuchUnit(instr, " takes ", join(choices, " or "), ", not ", wanted);
  }
  choices = {wanted};
}

void require_modelled(const Design& design, const std::string& instr) {
  const auto has_piece = [lower = lower_case(instr)](std::string_view piece) {
    return lower.find(piece) != std::string::npos;
  };
  for (const std::string& marks : design.unmodelled) {
    if (std::ranges::all_of(split(marks, ' '), has_piece)) {
      throw NoSuchUnit(quoted_text(instr), " does not run on a matrix unit of ", design.name);
    }
  }
}

// The query as lists of the names that it allows.
Spelling demands_of(const Design& design, const UnitQuery& query) {
  Spelling demands;
  if (!query.instr.empty()) {
    require_modelled(design, query.instr);
    demands = parse_spelling(query.instr).value_or(Spelling{.instrs = {lower_case(query.instr)}});
  }
  const auto demand_format = [&](Choices& choices, const std::string& name) {
    if (!name.empty()) narrow(choices, format_named(name, design.formats).name, query.instr);
  };
  demand_format(demands.a, query.a);
  demand_format(demands.b, query.b);
  demand_format(demands.acc, query.acc);
  if (!query.scale.empty()) {
    narrow(demands.scales,
           query.scale == "none" ? "none" : scale_text(parse_scale(query.scale, design.formats)),
           query.instr);
  }
  return demands;
}

const NamedUnit* first_fitting(const std::vector<NamedUnit>& units, const Spelling& demands,
                               const Choices& scales) {
  const Choices any_instr{""};
  for (const std::string& instr : demands.instrs.empty() ? any_instr : demands.instrs) {
    for (const NamedUnit& named : units) {
      const Unit& unit = named.unit;
      if ((instr.empty() || named.instr == instr) && allows(demands.a, unit.a.name) &&
          allows(demands.b, unit.b.name) && allows(demands.acc, unit.acc.name) &&
          allows(scales, unit.scale ? scale_text(*unit.scale) : "none")) {
        return &named;
      }
    }
  }
  return nullptr;
}

std::string demands_text(const Spelling& demands) {
  Choices parts;
  const auto describe = [&](const char* key, const Choices& choices) {
    if (!choices.empty() && choices != Choices{"none"}) {
      parts.push_back(concat(key, "=", join(choices, "|")));
    }
  };
  describe("instr", demands.instrs);
  describe("a", demands.a);
  describe("b", demands.b);
  describe("acc", demands.acc);
  describe("scale", demands.scales);
  return join(parts, " ");
}

// With no scale asked for, a unit that has the scale of a setting wins, then one without scales.
std::vector<Choices> scale_preferences(const Design& design, const UnitQuery& query,
                                       const Spelling& demands) {
  if (!demands.scales.empty()) return {demands.scales};
  std::vector<Choices> preferences{{"none"}, {}};
  for (const Setting& setting : query.settings) {
    if (setting.knob != "scale") continue;
    const Unit scaled = with_settings(default_unit(Wiring::kFused), {&setting, 1}, design.formats);
    if (scaled.scale) preferences.insert(preferences.begin(), {scale_text(*scaled.scale)});
  }
  return preferences;
}

}  // namespace

void UnitQuery::set_inputs(std::string_view text) {
  if (text.empty()) return;
  const auto names = split(text, ',');
  if (names.size() > 2 || trim(names.front()).empty() || trim(names.back()).empty()) {
    throw Error(quoted_text(text), " is not one format, or two with a comma between");
  }
  a = trim(names.front());
  b = trim(names.back());
}

NamedUnit find_unit(const Design& design, const UnitQuery& query) {
  Spelling demands = demands_of(design, query);
  const std::vector<NamedUnit> units = units_of(design);
  for (const Choices& scales : scale_preferences(design, query, demands)) {
    const NamedUnit* found = first_fitting(units, demands, scales);
    if (found == nullptr) continue;
    // A depth that is a multiple of N starts no block that the chain would not start anyway.
    if (demands.k && *demands.k % found->unit.n_fma != 0) {
      demands.settings.push_back({"k", concat(*demands.k)});
    }
    for (Setting& setting : demands.settings) setting.place = {query.instr};
    return changed_unit(*found, demands.settings, design);
  }
  throw NoSuchUnit(design.name, " has no unit with ", demands_text(demands), "; `mmalab list ",
                   shell_word(design.arch), "` shows its units");
}

NamedUnit changed_unit(NamedUnit named, std::span<const Setting> settings, const Design& design) {
  Unit described = named.unit;
  named.unit = with_settings(named.unit, settings, design.formats);
  at_place(settings.empty() ? Place{} : settings.front().place, [&] { expand(named.unit); });
  described.k = named.unit.k;
  described.seed = named.unit.seed;
  described.saturate = named.unit.saturate;
  if (named.unit != described) {
    named.evidence = Evidence::kNone;
    named.source.clear();
    named.unconfirmed.clear();
  }
  return named;
}

NamedUnit select_unit(const Design& design, const UnitQuery& query) {
  return changed_unit(find_unit(design, query), query.settings, design);
}

}  // namespace mmalab
