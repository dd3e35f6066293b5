#include <set>

#include "model/designs/design_file.h"
#include "model/netlist/graph_parameters.h"
#include "model/netlist/knobs.h"

namespace mmalab {
namespace {

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = byte >= 0x20 && byte != 0x7f && c != '"' && c != '\\';
    quoted += is_plain ? std::string(1, c) : "\\u" + to_hex(byte, 16);
  }
  return quoted + "\"";
}

std::string toml_value(const std::string& value) {
  const auto number = parse_integer(value);
  const bool is_bare = value == "true" || value == "false" || (number && concat(*number) == value);
  return is_bare ? value : toml_string(value);
}

std::string parameter_value(const std::string& key, const std::string& value) {
  if (!parameter_of_key(key).is_per_input || value.find(',') == std::string::npos)
    return toml_value(value);
  std::vector<std::string> items;
  for (const std::string_view item : split(value, ','))
    items.push_back(toml_value(std::string(item)));
  return concat("[", join(items), "]");
}

std::string format_table(const Format& format) {
  if (format.is_integer()) {
    return concat("\n[format.", toml_string(format.name), "]\nbits = ", format.integer_bits,
                  "\nfraction_bits = ", format.frac_bits,
                  "\nsigned = ", format.is_signed ? "true" : "false", "\n");
  }
  return concat("\n[format.", toml_string(format.name), "]\nexponent_bits = ", format.exp_bits,
                "\nfraction_bits = ", format.frac_bits, "\nbias = ", format.bias,
                "\nsigned = ", format.is_signed ? "true" : "false",
                "\ninfinity = ", format.has_infinity ? "true" : "false",
                "\nnan = ", toml_string(name_in(kNanCodesNames, format.nan_codes)), "\n");
}

}  // namespace

std::vector<std::string> graph_lines(const Graph& graph) {
  std::vector<std::string> lines;
  for (const GraphBlock& block : graph.blocks) {
    std::vector<std::string> parameters;
    for (const auto& [key, value] : block.ordered_parameters()) {
      parameters.push_back(concat(key, " = ", parameter_value(key, value)));
    }
    lines.push_back(concat(block.name, " = { ", join(parameters), " }"));
  }
  return lines;
}

std::string design_text(const Unit& unit, const std::string& name) {
  std::string text = "version = 1\n";
  if (!name.empty()) text += concat("name = ", toml_string(name), "\n");
  std::set<std::string> written;
  for (const Format& format : formats_of(unit)) {
    if (find_format(format.name) != format && written.insert(format.name).second) {
      text += format_table(format);
    }
  }
  text += "\n[[unit]]\n";
  for (const Knob& knob : all_knobs()) {
    if (knob.is_alias || knob.name == "graph" || !knob.applies_to(unit.wiring)) continue;
    // Stored studies are keyed by this text, and the first ones had no such knob.
    if (knob.name == "tininess" && unit.tininess == Tininess::kOnGrid) continue;
    text += concat(knob.name, " = ", toml_value(knob.get(unit)), "  # ", knob.meaning, "\n");
  }
  if (unit.wiring != Wiring::kGraph) return text;
  return concat(text, "\n[unit.graph]\n", join(graph_lines(unit.graph), "\n"), "\n");
}

}  // namespace mmalab
