#include <set>

#include "model/designs/design_file.h"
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
  const bool is_bare = value == "true" || value == "false" || parse_integer(value);
  return is_bare ? value : toml_string(value);
}

std::string format_table(const Format& format) {
  return concat("\n[format.", toml_string(format.name), "]\nexponent_bits = ", format.exp_bits,
                "\nfraction_bits = ", format.frac_bits, "\nbias = ", format.bias,
                "\nsigned = ", format.is_signed ? "true" : "false",
                "\ninfinity = ", format.has_infinity ? "true" : "false",
                "\nnan = ", toml_string(name_in(kNanCodesNames, format.nan_codes)), "\n");
}

}  // namespace

std::string design_text(const Unit& unit, const std::string& name) {
  std::string text = concat("version = 1\nname = ", toml_string(name), "\n");
  std::set<std::string> written;
  for (const Format& format : formats_of(unit)) {
    if (!find_format(format.name) && written.insert(format.name).second) {
      text += format_table(format);
    }
  }
  text += "\n[[unit]]\n";
  for (const Knob& knob : all_knobs()) {
    if (knob.is_alias || !knob.applies_to(unit.wiring)) continue;
    // Stored studies are keyed by this text, and the first ones had no such knob.
    if (knob.name == "tininess" && unit.tininess == Tininess::kOnGrid) continue;
    text += concat(knob.name, " = ", toml_value(knob.get(unit)), "  # ", knob.meaning, "\n");
  }
  return text;
}

}  // namespace mmalab
