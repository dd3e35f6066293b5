#include "rtl/emit/top_module.h"

#include "rtl/emit/verilog_text.h"

namespace mmalab::rtl {
namespace {

std::string signal_declarations(const Netlist& netlist, int index) {
  const Node& node = netlist.nodes[index];
  const WireType& type = node.type;
  std::string text = concat(
      "  // value = significand * 2^(exponent - ", type.frac_bits, "), with an exponent from ",
      type.min_exponent, " to ", type.max_exponent, "\n  typedef struct packed {\n",
      "    logic [1:0] kind;\n    logic negative;\n    logic has_exponent;\n    ",
      logic_type(exponent_bits(type)), " exponent;\n    ", logic_type(type.width()),
      " significand;\n  } ", node.name, "_t;\n\n");
  for (int lane = 0; lane < node.lanes; ++lane) {
    text += concat("  ", node.name, "_t ", signal_name(netlist, {index, lane}), ";\n");
  }
  return text;
}

// The signals between the steps of one block.
std::string inner_declarations(const BlockInstances& block) {
  std::string text;
  for (const Instance& instance : block.instances) {
    if (instance.step == block.instances.back().step) continue;
    const CellPort& port = instance.cell.output;
    text += concat("  ", logic_type(port.bits()), " ", instance.output, ";",
                   port.carries == Carries::kExponent ? "  // {has_exponent, exponent}\n" : "\n");
  }
  return text;
}

// Neighbours with the same parameters share one statement.
std::string block_instances_text(const std::vector<Instance>& instances) {
  std::string text;
  std::vector<std::pair<std::string, Bindings>> run;
  for (std::size_t i = 0; i < instances.size(); ++i) {
    const Instance& instance = instances[i];
    const Cell& cell = instance.cell;
    Bindings& connections = run.emplace_back(instance.name, Bindings{}).second;
    for (std::size_t port = 0; port < cell.inputs.size(); ++port) {
      connections.emplace_back(cell.inputs[port].name, instance.inputs[port]);
    }
    connections.emplace_back(cell.output.name, instance.output);
    if (i + 1 < instances.size() && instances[i + 1].cell == cell) continue;
    text += "\n" + instances_text(cell.module, cell.parameters, run);
    run.clear();
  }
  return text;
}

std::string top_comment(const Netlist& netlist, const std::vector<std::string>& description) {
  std::string text =
      "// One block of a matrix unit: d = c + sum(a[k] * b[k]). Written by mmalab.\n";
  for (const std::string& line : description) text += comment_line(line);
  text +=
      "//\n// Combinational. Every input is legal. Lane 0 is in the lowest bits of each port.\n";
  for (const CellPort& port : input_ports(netlist)) {
    text += concat("//   ", port.name, ": ", port.lanes, " x ", port.lane_bits(), " bits\n");
  }
  if (!netlist.carried) return text;
  text +=
      "// In all but the first block of an instruction, set resume_i, give running_i the "
      "running_o\n"
      "// of the block before, and keep c_i as it was.\n";
  return text;
}

}  // namespace

std::string datapath_text(const Netlist& netlist) {
  std::string text;
  int index = 0;
  for (const BlockInstances& block : instantiate(netlist)) {
    const std::string rule(block.name.size() + 6, '/');
    text += concat("\n  ", rule, "\n  // ", block.name, " //\n  ", rule, "\n");
    if (index < std::ssize(netlist.nodes)) text += "\n" + signal_declarations(netlist, index++);
    text += inner_declarations(block) + block_instances_text(block.instances);
  }
  if (netlist.carried)
    text += concat("\n  assign running_o = ", signal_name(netlist, *netlist.carried), ";\n");
  return text;
}

Sources design_sources(const Netlist& netlist, const Sources& blocks, const std::string& name,
                       const std::vector<std::string>& description) {
  std::vector<std::string> modules;
  for (const BlockInstances& block : instantiate(netlist)) {
    for (const Instance& instance : block.instances) {
      if (modules.empty() || modules.back() != instance.cell.module)
        modules.push_back(instance.cell.module);
    }
  }
  Sources sources = needed_by(modules, blocks);
  sources.push_back(
      {name + ".sv", concat(top_comment(netlist, description),
                            module_header(name, input_ports(netlist), output_ports(netlist)),
                            datapath_text(netlist), "\nendmodule\n")});
  return sources;
}

}  // namespace mmalab::rtl
