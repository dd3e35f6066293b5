#include "rtl/emit/top_module.h"

#include "rtl/emit/verilog_text.h"

namespace mmalab::rtl {
namespace {

std::string signal_declarations(const Layout& layout, int index) {
  const Netlist& netlist = layout.netlist;
  const bool is_twos = layout.forms[index].is_twos;
  const Node& node = netlist.nodes[index];
  const WireType& type = node.type;
  std::string text = concat(
      "  // value = significand * 2^(exponent - ", type.frac_bits, "), with an exponent from ",
      type.min_exponent, " to ", type.max_exponent, "\n  typedef struct packed {\n",
      "    logic [1:0] kind;\n    logic negative;\n    logic has_exponent;\n    ",
      logic_type(exponent_bits(type)), " exponent;\n    ",
      logic_type(type.width() + (is_twos ? 1 : 0)), " significand;", is_twos ? "  // signed" : "",
      "\n  } ", node.name, "_t;\n\n");
  for (int lane = 0; lane < node.lanes; ++lane) {
    text += concat("  ", node.name, "_t ", signal_name(netlist, {index, lane}), ";\n");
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

std::string top_comment(const Netlist& netlist, const std::vector<std::string>& description,
                        int stages) {
  std::string text =
      "// One block of a matrix unit: d = c + sum(a[k] * b[k]). Written by mmalab.\n";
  for (const std::string& line : description) text += comment_line(line);
  text += stages == 0
              ? "//\n// Combinational. "
              : concat("//\n// A pipeline of ", stages,
                       " stages, each of which ends in a register. It takes a vector in every\n",
                       "// cycle, and valid_o is valid_i as many cycles later. Only valid_o is "
                       "reset.\n// ");
  text += "Every input is legal. Lane 0 is in the lowest bits of each port.\n";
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

// In a pipeline, d_o is a register and the encoder's result has this name.
constexpr const char* kUnregisteredResult = "encode_code";

std::string valid_text(int stages) {
  return concat("\n  ", logic_type(stages), R"( valid_q;
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) valid_q <= '0;
    else         valid_q <= valid_q << 1 | )",
                stages, R"('(valid_i);
  end
  assign valid_o = valid_q[)",
                stages - 1, "];\n");
}

// A later stage may read only some fields of a term. Synthesis removes the others.
std::string without_unused_warning(const std::string& registers) {
  if (registers.empty()) return "";
  return concat("\n  // verilator lint_off UNUSED\n", registers, "  // verilator lint_on UNUSED\n");
}

}  // namespace

std::string datapath_text(const Netlist& netlist, const Pipeline& pipeline) {
  const Layout layout = lay_out(netlist);
  std::vector<BlockInstances> blocks = instantiate(layout);
  const int stages = pipeline.stages();
  Pipeline named = pipeline;
  Delays delays(named);
  std::string ending;
  if (stages > 0) {
    for (BlockInstances& block : blocks) {
      for (Instance& instance : block.instances) {
        const int stage = pipeline.stage_of.at(instance.output);
        for (std::string& input : instance.inputs) input = delays.seen_from(stage, input);
      }
    }
    blocks.back().instances.back().output = kUnregisteredResult;
    named.stage_of[kUnregisteredResult] = pipeline.stage_of.at("d_o");
    ending = concat(valid_text(stages),
                    "  assign d_o = ", delays.seen_from(stages, kUnregisteredResult), ";\n");
  }
  if (const auto tap = layout.netlist.carried) {
    ending += concat("\n  assign running_o = ",
                     delays.seen_from(stages, signal_name(layout.netlist, *tap)), ";\n");
  }

  std::string text;
  for (const CellPort& port : input_ports(netlist)) {
    text += without_unused_warning(delays.registers_text(port.name, logic_type(port.bits())));
  }
  for (int index = 0; index < std::ssize(blocks); ++index) {
    const BlockInstances& block = blocks[index];
    const bool is_node = index < std::ssize(layout.forms);
    const std::string rule(block.name.size() + 6, '/');
    text += concat("\n  ", rule, "\n  // ", block.name, " //\n  ", rule, "\n");
    if (is_node) text += "\n" + signal_declarations(layout, index);
    std::string registers;
    for (const Instance& instance : block.instances) {
      const bool is_term = is_node && instance.step == block.instances.back().step;
      const CellPort& port = instance.cell.output;
      const std::string type = is_term ? block.name + "_t" : logic_type(port.bits());
      if (!is_term && instance.output != "d_o") {
        text +=
            concat("  ", type, " ", instance.output, ";",
                   port.carries == Carries::kExponent ? "  // {has_exponent, exponent}\n" : "\n");
      }
      registers += delays.registers_text(instance.output, type);
    }
    text += without_unused_warning(registers) + block_instances_text(block.instances);
  }
  return text + ending;
}

Sources design_sources(const Netlist& netlist, const Sources& blocks, const std::string& name,
                       const std::vector<std::string>& description, const Pipeline& pipeline) {
  const bool is_clocked = pipeline.stages() > 0;
  std::vector<std::string> modules;
  for (const BlockInstances& block : instantiate(netlist)) {
    for (const Instance& instance : block.instances) {
      if (modules.empty() || modules.back() != instance.cell.module)
        modules.push_back(instance.cell.module);
    }
  }
  Sources sources = needed_by(modules, blocks);
  sources.push_back(
      {name + ".sv",
       concat(top_comment(netlist, description, pipeline.stages()),
              is_clocked ? module_header(name, clocked_inputs(netlist), clocked_outputs(netlist))
                         : module_header(name, input_ports(netlist), output_ports(netlist)),
              datapath_text(netlist, pipeline), "\nendmodule\n")});
  return sources;
}

}  // namespace mmalab::rtl
