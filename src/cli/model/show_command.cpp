#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/unit_options.h"
#include "fast/fast.h"
#include "model/designs/design_file.h"
#include "model/netlist/graph_wiring.h"
#include "sc/tops/hierarchy.h"
#include "support/layout.h"
#include "vectors/explain/describe.h"
#include "vectors/explain/diagram.h"

namespace mmalab {
namespace {

struct ShowArguments {
  UnitOptions unit;
  bool toml = false;
  bool graph = false;
  bool modules = false;
  bool json = false;
};

std::string about_text(const NamedUnit& named, const Design& design, const Netlist& netlist) {
  const auto fact = [](std::string name, const std::string& text) {
    constexpr std::size_t kIndent = 15;
    name.resize(kIndent - 2, ' ');
    return text.empty() ? "" : wrapped_text("  " + name, text, kIndent);
  };
  std::string text = concat(
      named.label(), ": ", datapath_summary(named.unit), "\n", fact("design", design.description),
      fact("evidence",
           concat(name_in(kEvidenceNames, named.evidence), ": ", evidence_meaning(named.evidence))),
      fact("source", named.source));
  for (const std::string& point : named.unconfirmed) text += fact("unconfirmed", point);
  const auto fallback = fast_fallback_reason(named.unit);
  text += fact("fast engine", fallback ? "falls back to ref: " + *fallback : "vectorised");
  return text + fact("widest wire", count_text(netlist.widest_wire(), "bit") + " and a sign");
}

std::string unit_text(const NamedUnit& named, const Design& design) {
  const Netlist netlist = expand(named.unit);
  std::vector<TextRow> knobs;
  for (const Knob& knob : all_knobs()) {
    if (!knob.applies_to(named.unit.wiring) || knob.name == "graph") continue;
    knobs.push_back({knob.name, knob.get(named.unit), knob.meaning});
  }
  std::string blocks;
  for (const std::string& line : graph_lines(named.unit.graph)) blocks += concat("  ", line, "\n");
  if (!blocks.empty()) blocks = "\nblocks, which --set BLOCK.PARAMETER=VALUE changes\n" + blocks;
  return concat(about_text(named, design, netlist), "\nknobs, which --set KEY=VALUE changes\n",
                columns_text({}, knobs, "l"), blocks, "\nwiring, from the top down\n",
                diagram_text(netlist), "\nderived widths, in bits of each output's significand\n",
                wires_text(netlist),
                units_of(design).size() > 1
                    ? concat("\n`mmalab list ", path_word(named.arch), "` has the other units; ",
                             "--instr, --in, --acc and --scale choose one.\n")
                    : "");
}

Json knobs_json(const Unit& unit) {
  Json knobs = Json::object();
  for (const Knob& knob : all_knobs()) {
    if (!knob.applies_to(unit.wiring)) continue;
    const std::string text = knob.get(unit);
    const bool is_literal =
        text == "true" || text == "false" || parse_integer(text) || parse_unsigned(text);
    knobs[knob.name] = is_literal ? Json::parse(text) : Json(text);
  }
  return knobs;
}

Json unit_json(const NamedUnit& named) {
  const Netlist netlist = expand(named.unit);
  Json blocks = Json::array();
  for (const Node& node : netlist.nodes) {
    std::vector<std::string> inputs;
    inputs.reserve(node.inputs.size());
    for (const Tap tap : node.inputs) inputs.push_back(tap_name(netlist, tap));
    blocks.push_back({{"name", node.name},
                      {"does", block_summary(node)},
                      {"lanes", node.lanes},
                      {"int_bits", node.type.int_bits},
                      {"frac_bits", node.type.frac_bits},
                      {"min_exponent", node.type.min_exponent},
                      {"max_exponent", node.type.max_exponent},
                      {"inputs", inputs}});
  }
  const auto fallback = fast_fallback_reason(named.unit);
  return {{"unit", named.label()},
          {"design", named.design},
          {"instr", named.instr},
          {"evidence", name_in(kEvidenceNames, named.evidence)},
          {"source", named.source},
          {"unconfirmed", named.unconfirmed},
          {"fast_fallback", fallback ? Json(*fallback) : Json()},
          {"widest_wire", netlist.widest_wire()},
          {"knobs", knobs_json(named.unit)},
          {"blocks", blocks}};
}

int run_show(const ShowArguments& arguments) {
  const Design design = arguments.unit.design();
  const NamedUnit named = arguments.unit.select(design);
  if (arguments.json) {
    print_out(json_text(unit_json(named)));
  } else if (arguments.graph) {
    print_out(design_text(as_graph(named.unit), ""));
  } else if (arguments.modules) {
    print_out(sc::hierarchy_text(expand(named.unit)));
  } else {
    const std::string copy = named.design + (named.design.ends_with("-copy") ? "" : "-copy");
    print_out(arguments.toml ? design_text(named.unit, copy) : unit_text(named, design));
  }
  return kExitSame;
}

}  // namespace

Action define_show(Command& command) {
  auto arguments = std::make_shared<ShowArguments>();
  command.option("ARCH,--arch", arguments->unit.arch, "A GPU from `mmalab list`, or a design file")
      .value_name("NAME|FILE");
  arguments->unit.add_query_to(command);
  const Option toml = command.flag("--toml", arguments->toml, "Print the unit as a design file");
  const Option graph =
      command.flag("--graph", arguments->graph, "Print it as a design file that lists its blocks")
          .excludes(toml);
  const Option modules =
      command.flag("--modules", arguments->modules, "Print the SystemC hierarchy")
          .excludes(toml)
          .excludes(graph);
  command.flag("--json", arguments->json, "Print one JSON object")
      .excludes(toml)
      .excludes(graph)
      .excludes(modules);
  command.example("mmalab show h100", "The default unit of a GPU");
  command.example("mmalab show mi300x --in e4m3fnuz", "A unit with two groups of lanes");
  command.example("mmalab show b200 --in bf16 --set n_fma=32 --toml > mine.toml",
                  "Start a design of your own");
  command.example("mmalab show mi300x --graph > mine.toml",
                  "Start a datapath that you wire yourself");
  return [arguments] { return run_show(*arguments); };
}

}  // namespace mmalab
