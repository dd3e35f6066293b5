#include "vectors/replay/set_unit.h"

#include <algorithm>

#include "model/designs/catalog.h"

namespace mmalab {
namespace {

bool sets(std::span<const Setting> settings, std::string_view knob) {
  return std::any_of(settings.begin(), settings.end(),
                     [&](const Setting& setting) { return setting.knob == knob; });
}

// A format that a setting puts on the datapath says nothing about which datapath it is.
UnitQuery datapath_query(const SetHeader& header, std::span<const Setting> settings) {
  const auto unless_set = [&](const char* knob, const std::string& name) {
    return sets(settings, knob) ? "" : name;
  };
  UnitQuery query{header.instr,
                  unless_set("a", header.a),
                  unless_set("b", header.b),
                  unless_set("acc", header.acc),
                  unless_set("scale", header.scale.empty() ? "none" : header.scale),
                  {settings.begin(), settings.end()}};
  if (header.k && !sets(settings, "k")) query.settings.push_back({"k", concat(*header.k)});
  return query;
}

// The header's keys that describe the operation, and so hold on any GPU.
std::vector<Setting> operation_of(const SetHeader& header, Wiring wiring) {
  std::vector<Setting> settings;
  if (!sets(header.settings, "c")) settings.push_back({"c", header.c.empty() ? "acc" : header.c});
  if (header.k) settings.push_back({"k", concat(*header.k)});
  if (header.saturate) settings.push_back({"saturate", "true"});
  if (header.seed && wiring != Wiring::kInteger) settings.push_back({"seed", concat(*header.seed)});
  return settings;
}

bool is_same_format(const std::string& x, const std::string& y) {
  const auto format = find_format(x);
  return format ? format == find_format(y) : lower_case(x) == lower_case(y);
}

}  // namespace

SetResolver::SetResolver(UnitRequest request) : request_(std::move(request)) {
  for (const Setting& setting : request_.query.settings) {
    at_place(setting.place, [&] { setting_name(setting.knob); });
  }
  if (!request_.arch.empty()) design_for({});
}

const Design& SetResolver::design_for(const SetHeader& header) {
  const bool is_replaced = !request_.arch.empty();
  if (!is_replaced && header.arch.empty()) throw Error("the header has no arch; give --arch");
  const std::string& arch = is_replaced ? request_.arch : header.arch;
  const auto folder = is_replaced ? "" : std::filesystem::path(header.place.file).parent_path();
  const std::string key = is_design_path(arch) ? (folder / arch).string() : arch;
  auto found = designs_.find(key);
  if (found == designs_.end()) found = designs_.emplace(key, load_design(arch, folder)).first;
  return found->second;
}

bool SetResolver::wants(const SetHeader& header) {
  const UnitQuery& query = request_.query;
  const auto passes = [&](const char* knob, const std::string& wanted, const std::string& held) {
    return wanted.empty() || sets(query.settings, knob) || is_same_format(wanted, held);
  };
  return passes("a", query.a, header.a) && passes("b", query.b, header.b) &&
         passes("acc", query.acc, header.acc) &&
         passes("scale", query.scale, header.scale.empty() ? "none" : header.scale);
}

NamedUnit SetResolver::unit_for(const SetHeader& header) {
  const UnitQuery& query = request_.query;
  try {
    return resolve(header);
  } catch (const NoSuchUnit& error) {
    if (!request_.arch.empty() || !query.instr.empty() || !query.settings.empty()) throw;
    throw Error(header.place.text(), ": ", error.what());
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(header.place.text() + ":")) throw;
    throw Error(header.place.text(), ": ", error.what());
  }
}

NamedUnit SetResolver::resolve(const SetHeader& header) {
  const Design& design = design_for(header);
  const UnitQuery& asked = request_.query;
  const bool is_replaced = !request_.arch.empty();
  for (const std::string& name : {header.a, header.b, header.acc}) {
    const bool is_known = find_format(name) || std::ranges::count(names_in(design.formats), name);
    if (!is_known && is_replaced && is_design_path(header.arch)) {
      throw NoSuchUnit(design.name, " has no format ", name);
    }
  }
  const RowFormats held = row_formats(header, design.formats);

  // The header's knobs belong to its own design, and go when that is replaced.
  const std::vector<Setting> own = is_replaced ? std::vector<Setting>{} : header.settings;
  std::vector<Setting> all = own;
  all.insert(all.end(), asked.settings.begin(), asked.settings.end());
  UnitQuery query = datapath_query(header, all);
  if (query.a.empty()) query.a = asked.a;
  if (query.b.empty()) query.b = asked.b;
  if (query.acc.empty()) query.acc = asked.acc;
  if (!asked.instr.empty()) query.instr = asked.instr;

  NamedUnit named;
  try {
    named = find_unit(design, query);
  } catch (const NoSuchUnit&) {
    if (!is_replaced || !asked.instr.empty()) throw;
    query.instr.clear();
    named = find_unit(design, query);
  }
  // Only the last step must give a whole design: the user's settings may complete the header's.
  Unit unit = with_settings(named.unit, own, design.formats);
  unit = with_settings(unit, operation_of(header, unit.wiring), design.formats);
  unit = with_settings(unit, asked.settings, design.formats);
  require_effect(unit, asked.settings);
  named = changed_unit(named, settings_between(named.unit, unit), design);
  if (row_formats(named.unit) != held) {
    throw NoSuchUnit("the knobs set give the unit other formats than the set has");
  }
  return named;
}

SetHeader header_for(const NamedUnit& named, const Design& design) {
  const Unit& unit = named.unit;
  SetHeader header = header_for(row_formats(unit));
  header.arch = named.arch;
  header.instr = named.instr;
  header.k = unit.k;
  header.saturate = unit.saturate;
  if (unit.seed != 0) header.seed = unit.seed;

  // Leave the formats free one by one, by naming them as settings, until the design has a unit.
  constexpr std::array<const char*, 4> kFormatKnobs{"a", "b", "acc", "scale"};
  for (const unsigned freed : {0, 1, 2, 4, 8, 3, 5, 6, 9, 10, 12, 7, 11, 13, 14, 15}) {
    header.settings.clear();
    for (std::size_t i = 0; i < kFormatKnobs.size(); ++i) {
      const Knob& knob = knob_named(kFormatKnobs[i]);
      if ((freed >> i & 1) != 0) header.settings.push_back({knob.name, knob.get(unit)});
    }
    try {
      const Unit start = find_unit(design, datapath_query(header, header.settings)).unit;
      const auto operation = operation_of(header, unit.wiring);
      for (Setting& setting : settings_between(start, unit)) {
        if (!sets(header.settings, setting.knob) && !sets(operation, setting.knob)) {
          header.settings.push_back(std::move(setting));
        }
      }
      return header;
    } catch (const NoSuchUnit&) {
      if (freed == 15) throw;
    }
  }
  return header;
}

std::string arch_seen_from(const std::string& file, const std::string& arch) {
  if (file == "-" || !is_design_path(arch)) return arch;
  std::error_code problem;
  const auto path = relative(arch, std::filesystem::absolute(file).parent_path(), problem);
  const bool is_below = !path.empty() && *path.begin() != ".." && is_design_path(path.string());
  return is_below ? path.string() : arch;
}

std::string unit_arguments(const NamedUnit& named, const Design& design) {
  const SetHeader header = header_for(named, design);
  const NamedUnit start = find_unit(design, datapath_query(header, header.settings));
  const Unit& base = start.unit;
  std::string words =
      concat("--arch ", shell_word(named.arch), " --instr ", named.instr, " --in ", base.a.name,
             base.a == base.b ? "" : "," + base.b.name, " --acc ", base.acc.name);
  if (base.scale) words += " --scale " + scale_text(*base.scale);
  for (const Setting& setting : settings_between(base, named.unit)) {
    words += concat(" --set ", shell_word(setting.text()));
  }
  return words;
}

}  // namespace mmalab
