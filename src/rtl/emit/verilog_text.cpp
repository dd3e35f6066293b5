#include "rtl/emit/verilog_text.h"

namespace mmalab::rtl {
namespace {

// Breaks after commas, and indents the lines that follow.
std::string wrapped_line(const std::string& line) {
  constexpr std::size_t kColumns = 100;
  std::string text;
  std::size_t column = 0;
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t comma = line.find(", ", start);
    const std::size_t end = comma == std::string::npos ? line.size() : comma + 1;
    if (start > 0 && column + end - start > kColumns) {
      text += "\n     ";
      column = 5;
    }
    text.append(line, start, end - start);
    column += end - start;
    start = end;
  }
  return text + "\n";
}

std::string bindings_text(const Bindings& bindings) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : bindings) parts.push_back(concat(".", name, "(", value, ")"));
  return concat("(", join(parts), ")");
}

}  // namespace

std::string hex_text(const Wide& value, int bits) {
  std::string text = "0x";
  for (int limb = (bits - 1) / 64; limb >= 0; --limb) {
    append_hex(text, value.limb(limb), std::min(bits - 64 * limb, 64));
  }
  return text;
}

std::string logic_type(int bits) {
  return concat("logic [", bits - 1, ":0]");
}

std::string lane_of(const std::string& vector, int lane, int lane_bits) {
  return concat(vector, "[", (lane + 1) * lane_bits - 1, ":", lane * lane_bits, "]");
}

std::string packed_lanes(std::vector<std::string> lanes) {
  std::reverse(lanes.begin(), lanes.end());
  return concat("{", join(lanes), "}");
}

std::string module_header(const std::string& name, const std::vector<CellPort>& inputs,
                          const std::vector<CellPort>& outputs) {
  std::vector<std::string> lines;
  lines.reserve(inputs.size() + outputs.size());
  for (const CellPort& port : inputs) {
    lines.push_back(concat("  input  ", logic_type(port.bits()), " ", port.name));
  }
  for (const CellPort& port : outputs) {
    lines.push_back(concat("  output ", logic_type(port.bits()), " ", port.name));
  }
  return concat("module ", name, " (\n", join(lines, ",\n"), "\n);\n");
}

Bindings same_names(const std::vector<CellPort>& ports) {
  Bindings bindings;
  for (const CellPort& port : ports) bindings.emplace_back(port.name, port.name);
  return bindings;
}

std::string instances_text(const std::string& module, const Bindings& parameters,
                           const std::vector<std::pair<std::string, Bindings>>& instances) {
  std::string text = wrapped_line(
      concat("  ", module, parameters.empty() ? "" : " #" + bindings_text(parameters)));
  for (const auto& instance : instances) {
    text += wrapped_line(concat("    ", instance.first, " ", bindings_text(instance.second),
                                &instance == &instances.back() ? ";" : ","));
  }
  return text;
}

std::string comment_line(std::string_view text) {
  // The bar keeps a first word such as "verilator" or "synopsys" from being a directive. The
  // replacements keep the text from ending the line, or from saying "translate_off".
  std::string line = concat("// | ", text);
  for (char& c : line) {
    if (c < ' ' || c > '~' || c == '\\' || c == '`') c = '_';
  }
  for (auto at = line.find("translate_"); at != std::string::npos; at = line.find("translate_")) {
    line[at + std::string_view("translate").size()] = '-';
  }
  return line + "\n";
}

}  // namespace mmalab::rtl
