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

// PyTorch stores NVFP4's scales as float8_e4m3fn, so that name stands for ue4m3 where it must.
std::string scale_named(const Design& design, const std::string& text) {
  const BlockScale scale = parse_scale(text, design.formats);
  if (scale.format != format_named("e4m3")) return scale_text(scale);
  const auto is_offered = [units = units_of(design)](const BlockScale& wanted) {
    return std::ranges::any_of(units,
                               [&](const NamedUnit& named) { return named.unit.scale == wanted; });
  };
  BlockScale without_sign = scale;
  without_sign.format = format_named("ue4m3");
  return scale_text(!is_offered(scale) && is_offered(without_sign) ? without_sign : scale);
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
    narrow(demands.scales, query.scale == "none" ? "none" : scale_named(design, query.scale),
           query.instr);
  }
  return demands;
}

// Such as mma-m8n8k4: a form of `instr` that has a datapath of its own at this depth.
bool is_form_at_depth(const NamedUnit& named, const std::string& instr, std::optional<int> k) {
  const std::size_t dash = named.instr.find('-');
  return k && named.unit.k == k && dash != std::string::npos &&
         (instr.empty() || instr == named.instr.substr(0, dash));
}

// The units of the first instruction that has any, the preferred one first.
std::vector<NamedUnit> fitting_units(const std::vector<NamedUnit>& units, const Spelling& demands,
                                     const Choices& scales, std::optional<int> k) {
  const Choices any_instr{""};
  for (const std::string& instr : demands.instrs.empty() ? any_instr : demands.instrs) {
    std::vector<NamedUnit> plain;
    std::vector<NamedUnit> forms;
    for (const NamedUnit& named : units) {
      const Unit& unit = named.unit;
      if (!allows(demands.a, unit.a.name) || !allows(demands.b, unit.b.name) ||
          !allows(demands.acc, unit.acc.name) ||
          !allows(scales, unit.scale ? scale_text(*unit.scale) : "none")) {
        continue;
      }
      if (is_form_at_depth(named, instr, k)) forms.push_back(named);
      if (instr.empty() ? !named.on_request : named.instr == instr) plain.push_back(named);
    }
    // A depth chooses a form, but never other operands.
    if (!forms.empty() && (plain.empty() || plain.front().unit.a == forms.front().unit.a)) {
      return forms;
    }
    if (!plain.empty()) return plain;
  }
  return {};
}

std::optional<int> depth_asked(const UnitQuery& query, const Spelling& demands) {
  const auto k = std::ranges::find(query.settings, "k", &Setting::knob);
  return k == query.settings.end() ? demands.k : with_settings({}, {&*k, 1}).k;
}

NamedUnit sparse_form_of(NamedUnit named, const Design& design) {
  const auto form = std::ranges::find(design.sparse, named.instr, &UnitFamily::Instruction::name);
  // A compiler emulates the split wiring, and no vendor has a sparse form for fp32 or fp64.
  const bool is_known =
      form != design.sparse.end() && named.unit.wiring != Wiring::kSplit && named.unit.n_fma > 1;
  if (!is_known && named.evidence != Evidence::kNone)
    throw NoSuchUnit(named.label(), " has no sparse form that is known");
  named.is_sparse = true;
  if (!is_known) return named;
  named.evidence = std::max(named.evidence, form->evidence);
  if (form->evidence == Evidence::kNone) {
    named.unconfirmed.emplace_back("that the sparse form is the dense unit on the stored products");
    named.notes.push_back(concat(named.label(), ": it is unconfirmed ", named.unconfirmed.back()));
  }
  return named;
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
    const auto fitting = fitting_units(units, demands, scales, depth_asked(query, demands));
    if (fitting.empty()) continue;
    NamedUnit found = fitting.front();
    if (fitting.size() > 1 && parse_spelling(query.instr)) {
      found.notes.push_back(concat(query.instr, " leaves the formats open, so this is ",
                                   found.label(), "; --in, --acc and --scale choose"));
    }
    if (query.sparse || demands.is_sparse) found = sparse_form_of(found, design);
    // A depth that is a multiple of N starts no block that the chain would not start anyway.
    if (demands.k && *demands.k % found.unit.n_fma != 0) {
      demands.settings.push_back({"k", concat(*demands.k)});
    }
    for (Setting& setting : demands.settings) setting.place = {query.instr};
    return changed_unit(found, demands.settings, design);
  }
  for (const NamedUnit& named : units) {
    if (!query.instr.empty() || !named.on_request || demands.a != Choices{named.unit.a.name} ||
        !allows(demands.acc, named.unit.acc.name))
      continue;
    throw NoSuchUnit(design.name, " has no unit with ", demands_text(demands),
                     " unless you give --instr ", named.instr);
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
