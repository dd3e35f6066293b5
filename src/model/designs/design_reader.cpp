#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>

#include "model/designs/design_file.h"
#include "model/designs/dotted_keys.h"
#include "model/netlist/knobs.h"
#include "model/netlist/netlist.h"
#include "support/layout.h"

namespace mmalab {
namespace {

constexpr int kDesignFileVersion = 1;
constexpr std::size_t kMostUnits = 1 << 16;

using Keys = std::vector<std::string>;

bool contains(const Keys& keys, std::string_view key) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

// Names stand unquoted in vector headers, labels and commands.
std::string plain_name(std::string_view text) {
  std::string name = lower_case(text);
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos) {
    throw Error(quoted_text(text), " is not a name: use letters, digits, '_', '-' and '.'");
  }
  return name;
}

class DesignReader {
 public:
  explicit DesignReader(std::string file) : file_(std::move(file)) {}

  Design read(const toml::table& root, const BaseLoader& load_base) {
    allow_only(root, {"version", "name", "aliases", "description", "unmodelled", "sparse", "cpu",
                      "base", "format", "all", "unit"});
    if (const auto version = value_of<std::int64_t>(root, "version", "an integer");
        version && version != kDesignFileVersion) {
      fail(*root.get("version"), "version ", *version, " is not known; this release reads version ",
           kDesignFileVersion);
    }
    design_.name = text_of(root, "name").value_or(std::filesystem::path(file_).stem().string());
    design_.description = text_of(root, "description").value_or("");
    design_.aliases = list_of(root, "aliases", plain_name);

    Design base;
    if (const auto arch = text_of(root, "base")) {
      base = at_place(place_of(*root.get("base")), [&] { return load_base(*arch); });
    }
    design_.unmodelled = list_of(root, "unmodelled", lower_case);
    design_.unmodelled.insert(design_.unmodelled.end(), base.unmodelled.begin(),
                              base.unmodelled.end());
    design_.sparse = root.contains("sparse") ? sparse_forms_of(*root.get("sparse")) : base.sparse;
    design_.is_cpu = value_of<bool>(root, "cpu", "true or false").value_or(base.is_cpu);
    design_.formats = base.formats;
    if (const toml::node* formats = root.get("format")) {
      for (const auto& [name, node] : table_of(*formats, "format")) read_format(name.str(), node);
    }
    if (const toml::node* all = root.get("all")) shared_ = settings_of(table_of(*all, "all"), {});

    if (const toml::node* units = root.get("unit")) {
      if (!units->is_array()) fail(*units, "write [[unit]], with two brackets, above each unit");
      for (const toml::node& unit : *units->as_array()) read_family(table_of(unit, "unit"));
    }
    for (UnitFamily& family : base.families) inherit(std::move(family));
    if (design_.families.empty()) throw Error(file_, ": the design has no [[unit]] and no base");
    require_shared_settings_used();
    return design_;
  }

 private:
  Place place_of(const toml::node& node) const { return {file_, node.source().begin.line}; }

  template <typename... Parts>
  [[noreturn]] void fail(const toml::node& node, const Parts&... parts) const {
    throw Error(place_of(node).text(), ": ", parts...);
  }

  void allow_only(const toml::table& table, const Keys& keys) const {
    for (const auto& [key, node] : table) {
      if (contains(keys, key.str())) continue;
      fail(node, "unknown key ", quoted_text(key.str()), "; the keys here are ", join(keys));
    }
  }

  const toml::table& table_of(const toml::node& node, std::string_view key) const {
    if (!node.is_table()) fail(node, key, " must be a table");
    return *node.as_table();
  }

  template <typename Value>
  std::optional<Value> value_of(const toml::table& table, std::string_view key,
                                const char* expected) const {
    const toml::node* node = table.get(key);
    if (node == nullptr) return std::nullopt;
    if (!node->is<Value>()) fail(*node, key, " must be ", expected);
    return node->as<Value>()->get();
  }

  std::optional<std::string> text_of(const toml::table& table, std::string_view key) const {
    return value_of<std::string>(table, key, "text in quotes");
  }

  // A key that takes one string or a list of them, each read by `parse`.
  template <typename Parse>
  auto list_of(const toml::table& table, std::string_view key, const Parse& parse) const
      -> std::vector<decltype(parse(""))> {
    std::vector<decltype(parse(""))> values;
    const auto take = [&](const toml::node& item) {
      if (!item.is_string()) fail(item, key, " must be text in quotes, or a list of such");
      values.push_back(at_place({concat(place_of(item).text(), ": ", key)},
                                [&] { return parse(item.as_string()->get()); }));
    };
    if (const toml::array* array = table.get_as<toml::array>(key)) {
      for (const toml::node& item : *array) take(item);
    } else if (const toml::node* node = table.get(key)) {
      take(*node);
    }
    return values;
  }

  // Every key of the table but `others` is a knob.
  std::vector<Setting> settings_of(const toml::table& table, const Keys& others) const {
    Keys keys = others;
    for (const Knob& knob : all_knobs()) {
      if (!contains(keys, knob.name)) keys.push_back(knob.name);
    }
    allow_only(table, keys);
    std::vector<Setting> settings;
    for (const auto& [key, node] : table) {
      if (contains(others, key.str())) continue;
      std::string value;
      if (const auto* text = node.as_string()) {
        value = text->get();
      } else if (const auto* truth = node.as_boolean()) {
        value = truth->get() ? "true" : "false";
      } else if (const auto* number = node.as_integer()) {
        value = key == "nan" ? to_hex(number->get(), 64) : concat(number->get());
      } else {
        fail(node, key.str(), " must be ", knob_named(key.str()).allowed);
      }
      settings.push_back({std::string(key.str()), value, place_of(node)});
    }
    return settings;
  }

  void read_format(std::string_view name, const toml::node& node) {
    const toml::table& table = table_of(node, concat("format.", name));
    const bool is_fixed_point = table.contains("bits");
    allow_only(table, is_fixed_point ? Keys{"bits", "fraction_bits", "signed"}
                                     : Keys{"exponent_bits", "fraction_bits", "bias", "signed",
                                            "infinity", "nan", "bits"});
    const auto number = [&](const char* key, std::optional<int> fallback) {
      const auto value = value_of<std::int64_t>(table, key, "an integer");
      if (!value && !fallback) fail(table, "format ", quoted_text(name), " needs ", key);
      constexpr std::int64_t kBeyondEveryLimit = 1 << 20;
      return value ? static_cast<int>(std::clamp(*value, -kBeyondEveryLimit, kBeyondEveryLimit))
                   : fallback.value_or(0);
    };
    Format format;
    format.exp_bits = is_fixed_point ? 0 : number("exponent_bits", {});
    format.frac_bits = number("fraction_bits", {});
    format.bias = number("bias", (1 << std::clamp(format.exp_bits - 1, 0, 16)) - 1);
    format.is_signed = value_of<bool>(table, "signed", "true or false").value_or(true);
    const auto nan_codes =
        list_of(table, "nan", [](std::string_view text) { return value_in(kNanCodesNames, text); });
    if (nan_codes.size() > 1) fail(*table.get("nan"), "nan must be one word, not a list");
    format.nan_codes = nan_codes.empty() ? NanCodes::kIeee : nan_codes.front();
    format.has_infinity = value_of<bool>(table, "infinity", "true or false")
                              .value_or(format.nan_codes == NanCodes::kIeee);
    if (is_fixed_point) {
      format = {.is_signed = format.is_signed,
                .frac_bits = format.frac_bits,
                .integer_bits = std::max(number("bits", {}), 1)};
    }
    at_place({concat(place_of(table).text(), ": format ", quoted_text(name))}, [&] {
      format.name = plain_name(name);
      if (is_reserved_format_name(name) || contains(names_in(design_.formats), format.name) ||
          format.name == "acc" || format.name == "none") {
        throw Error("that name is taken");
      }
      validate(format);
    });
    design_.formats.push_back(format);
  }

  // A number, a truth value, text, or a list of such.
  std::string parameter_text(std::string_view key, const toml::node& node,
                             bool is_item = false) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
    if (const auto* number = node.as_integer()) {
      return key == "code" ? to_hex(number->get(), 64) : concat(number->get());
    }
    if (is_item || !node.is_array())
      fail(node, key, " must be an integer, text, or a list of such");
    Keys items;
    for (const toml::node& item : *node.as_array())
      items.push_back(parameter_text(key, item, true));
    return join(items);
  }

  Graph graph_of(const toml::table& table) const {
    // A table is sorted by its keys, and a graph keeps the order of the file.
    std::vector<std::pair<std::string, const toml::node*>> blocks;
    for (const auto& [name, node] : table) blocks.emplace_back(name.str(), &node);
    std::ranges::sort(blocks, [](const auto& x, const auto& y) {
      return x.second->source().begin < y.second->source().begin;
    });
    Graph graph;
    for (const auto& block : blocks) {
      const std::string& name = block.first;
      const toml::table& parameters =
          table_of(*block.second, concat("the block ", quoted_text(name)));
      if (parameters.empty()) fail(parameters, "the block ", quoted_text(name), " is empty");
      at_place(place_of(parameters), [&] { graph.add_block(name, place_of(parameters)); });
      for (const auto& [parameter, node] : parameters) {
        const std::string key = concat(name, ".", parameter.str());
        const std::string value = parameter_text(parameter.str(), node);
        at_place({concat(place_of(node).text(), ": ", key)},
                 [&] { graph.set(key, value, design_.formats); });
      }
    }
    return graph;
  }

  // [all] reaches the units whose wiring has the knob.
  Unit with_shared_settings(const Unit& unit, bool may_rewire) const {
    Unit result = unit;
    std::vector<Setting> applicable;
    for (const Setting& setting : shared_) {
      if (setting.knob == "wiring" && may_rewire) {
        result = with_settings(result, {&setting, 1});
      }
    }
    for (const Setting& setting : shared_) {
      if (setting.knob != "wiring" && knob_named(setting.knob).applies_to(result.wiring)) {
        applicable.push_back(setting);
      }
    }
    return with_settings(result, applicable, design_.formats);
  }

  void require_shared_settings_used() const {
    for (const Setting& setting : shared_) {
      const auto has_knob = [&](const UnitFamily& family) {
        return knob_named(setting.knob).applies_to(family.knobs.wiring);
      };
      if (std::none_of(design_.families.begin(), design_.families.end(), has_knob)) {
        throw Error(setting.place.text(), ": ", setting.knob, " applies to none of the units");
      }
    }
  }

  void read_family(const toml::table& table) {
    Keys others{"instr",    "inputs", "a",           "b",     "scale",
                "evidence", "source", "unconfirmed", "graph", "on_request"};
    if (table["k"].is_table()) others.emplace_back("k");
    const auto own = settings_of(table, others);
    const auto wiring = std::find_if(own.begin(), own.end(),
                                     [](const Setting& entry) { return entry.knob == "wiring"; });
    Unit start = default_unit(Wiring::kFused);
    if (wiring != own.end()) start = default_unit(with_settings(start, {&*wiring, 1}).wiring);

    UnitFamily family;
    family.knobs =
        with_settings(with_shared_settings(start, wiring == own.end()), own, design_.formats);
    if (const toml::node* graph = table.get("graph")) {
      if (family.knobs.wiring != Wiring::kGraph) fail(*graph, "a graph needs wiring = \"graph\"");
      family.knobs.graph = graph_of(table_of(*graph, "graph"));
    }
    const auto count = [&](const char* key) {
      const toml::array* list = table.get_as<toml::array>(key);
      return list == nullptr || list->empty() ? 1.0 : static_cast<double>(list->size());
    };
    count_units(count("instr") * count("inputs") * count("a") * count("b") * count("scale"),
                family.knobs, place_of(table));
    family.instructions = instructions_of(table);
    family.operands = operands_of(table);
    family.scales = list_of(table, "scale", [&](std::string_view text) {
      return text == "none" ? std::nullopt : std::optional(parse_scale(text, design_.formats));
    });
    if (family.scales.empty()) family.scales = {family.knobs.scale};
    family.on_request = value_of<bool>(table, "on_request", "true or false").value_or(false);
    family.source = text_of(table, "source").value_or("");
    family.unconfirmed =
        list_of(table, "unconfirmed", [](std::string_view text) { return std::string(text); });
    add_family(std::move(family), place_of(table));
  }

  std::vector<UnitFamily::Instruction> instructions_of(const toml::table& table) const {
    Keys names = list_of(table, "instr", plain_name);
    if (names.empty()) names = {"mma"};
    const toml::table* each = table.get_as<toml::table>("evidence");
    if (each != nullptr) allow_only(*each, names);
    const toml::table* depths = table.get_as<toml::table>("k");
    if (depths != nullptr) allow_only(*depths, names);
    std::vector<UnitFamily::Instruction> instructions;
    for (const std::string& name : names) {
      const auto evidence =
          list_of(each != nullptr ? *each : table, each != nullptr ? name : "evidence",
                  [](std::string_view text) { return value_in(kEvidenceNames, text); });
      instructions.push_back({name, evidence.empty() ? Evidence::kNone : evidence.front()});
      if (const toml::node* depth = depths != nullptr ? depths->get(name) : nullptr) {
        const Setting setting{"k", parameter_text("k", *depth), place_of(*depth)};
        instructions.back().k = with_settings({}, {&setting, 1}).k;
      }
    }
    return instructions;
  }

  std::vector<UnitFamily::Instruction> sparse_forms_of(const toml::node& node) const {
    const toml::table& table = table_of(node, "sparse");
    std::vector<UnitFamily::Instruction> forms;
    for (const auto& entry : table) {
      const std::string name(entry.first.str());
      const std::string level = text_of(table, name).value_or("");
      forms.push_back({lower_case(name),
                       at_place(place_of(node), [&] { return value_in(kEvidenceNames, level); })});
    }
    return forms;
  }

  std::vector<std::pair<Format, Format>> operands_of(const toml::table& table) const {
    const auto formats = [&](const char* key) {
      return list_of(table, key,
                     [&](std::string_view name) { return format_named(name, design_.formats); });
    };
    const auto inputs = formats("inputs");
    const auto a_formats = formats("a");
    const auto b_formats = formats("b");
    if (inputs.empty() ? a_formats.empty() || b_formats.empty()
                       : !a_formats.empty() || !b_formats.empty()) {
      fail(table, "a unit needs either inputs (one format for both operands) or both a and b");
    }
    std::vector<std::pair<Format, Format>> operands;
    operands.reserve(inputs.size() + a_formats.size() * b_formats.size());
    for (const Format& format : inputs) operands.emplace_back(format, format);
    for (const Format& a : a_formats) {
      for (const Format& b : b_formats) operands.emplace_back(a, b);
    }
    return operands;
  }

  void inherit(UnitFamily family) {
    const Unit changed = with_shared_settings(family.knobs, true);
    if (changed != family.knobs) {
      for (auto& [a, b] : family.operands) {
        if (changed.a != family.knobs.a) a = changed.a;
        if (changed.b != family.knobs.b) b = changed.b;
      }
      if (changed.scale != family.knobs.scale) family.scales = {changed.scale};
      for (auto& instruction : family.instructions) instruction.evidence = Evidence::kNone;
      if (changed.k != family.knobs.k) {
        for (auto& instruction : family.instructions) instruction.k.reset();
      }
      family.source.clear();
      family.unconfirmed.clear();
      family.knobs = changed;
    }
    const Place place{concat(file_, ": the base's ", operands_text(changed), " unit")};
    count_units(static_cast<double>(family.instructions.size() * family.operands.size() *
                                    family.scales.size()),
                family.knobs, place);
    add_family(std::move(family), place);
  }

  // A double, since the product of a few long lists overflows any integer.
  void count_units(double choices, const Unit& knobs, const Place& place) {
    units_ += choices * static_cast<double>(std::max<std::size_t>(knobs.graph.blocks.size(), 1));
    if (units_ <= kMostUnits) return;
    throw Error(place.text(), ": a design has at most ", with_commas(kMostUnits),
                " units; each choice of instruction, formats and scale is one",
                knobs.graph.blocks.empty() ? "" : " for each block of the graph");
  }

  void add_family(UnitFamily family, const Place& place) {
    std::tie(family.knobs.a, family.knobs.b) = family.operands.front();
    family.knobs.scale = family.scales.front();
    Unit unit = family.knobs;
    for (const auto& scale : family.scales) {
      for (const auto& operands : family.operands) {
        std::tie(unit.a, unit.b) = operands;
        unit.scale = scale;
        at_place(place, [&] { validate(unit); });
      }
    }
    try {
      expand(family.knobs);
    } catch (const Error& error) {
      // A graph's block has a line of its own.
      if (std::string_view(error.what()).starts_with(file_ + ":")) throw;
      throw Error(place.text(), ": ", error.what());
    }
    design_.families.push_back(std::move(family));
  }

  std::string file_;
  Design design_;
  std::vector<Setting> shared_;
  double units_ = 0;
};

}  // namespace

Design parse_design(std::string_view text, const std::string& file, const BaseLoader& load_base) {
  require_short_keys(text, file);
  try {
    return DesignReader(file).read(toml::parse(text), load_base);
  } catch (const toml::parse_error& error) {
    throw Error(file, ":", error.source().begin.line, ": not valid TOML: ", error.description());
  }
}

}  // namespace mmalab
