
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/json_output.h"
#include "cli/rtl/rtl_options.h"
#include "cli/unit_options.h"
#include "rtl/cost/cost.h"

namespace mmalab {
namespace {

constexpr const char* kCostCaveat =
    "These are Yosys's estimates for mmalab's RTL, and not for a vendor's silicon.";

struct CostCommandOptions {
  UnitOptions unit;
  std::string blocks;
  OwnModuleOptions own;
  std::string liberty;
  bool json = false;
};

std::string cost_text(const std::string& label, const rtl::UnitCost& unit, bool has_area) {
  std::vector<std::vector<std::string>> rows{{"block", "lanes", "cells", "transistors", "depth"}};
  if (has_area) rows.back().emplace_back("area");
  const auto add_row = [&](const std::string& name, const std::string& lanes,
                           const rtl::Cost& cost) {
    rows.push_back(
        {name, lanes, with_commas(cost.cells), with_commas(cost.transistors), concat(cost.depth)});
    if (has_area) rows.back().push_back(number_text("%.1f", cost.area));
  };
  for (const rtl::BlockCost& block : unit.blocks)
    add_row(block.name, concat(block.lanes), block.cost);
  add_row("total", "", unit.total);
  return concat(label, "\n\n", columns_text({}, rows, "lr", 0), "\n", kCostCaveat,
                "\nEach block is synthesised alone, so the total depth is an upper bound.\n");
}

Json with_figures(Json object, const rtl::Cost& cost, bool has_area) {
  object["cells"] = cost.cells;
  object["transistors"] = cost.transistors;
  object["depth"] = cost.depth;
  object["area"] = has_area ? Json(cost.area) : Json();
  return object;
}

std::string cost_json(const std::string& label, const rtl::UnitCost& unit, bool has_area) {
  Json report = with_figures({{"unit", label}}, unit.total, has_area);
  for (const rtl::BlockCost& block : unit.blocks) {
    report["blocks"].push_back(
        with_figures({{"name", block.name}, {"lanes", block.lanes}}, block.cost, has_area));
  }
  report["note"] = kCostCaveat;
  return json_text(report);
}

// A user's module and, if --arch names a unit, mmalab's RTL for that beside it.
int run_module_cost(const CostCommandOptions& options, const rtl::UserModule& module) {
  const bool has_area = !options.liberty.empty();
  std::optional<NamedUnit> named;
  if (!options.unit.arch.empty()) named = options.unit.select();
  ProgressLine progress;
  const rtl::CostOptions how{
      .liberty_file = options.liberty,
      .on_progress = [&](const std::string& block) { progress.update("synthesising " + block); }};

  std::vector<TextRow> rows;
  const auto add_row = [&](const std::string& name, int latency, const rtl::Cost& cost) {
    rows.push_back({name, concat(latency), with_commas(cost.flip_flops), with_commas(cost.cells),
                    with_commas(cost.transistors), concat(cost.depth),
                    has_area ? number_text("%.1f", cost.area) : ""});
    return with_figures({{"unit", name}, {"latency", latency}, {"flip_flops", cost.flip_flops}},
                        cost, has_area);
  };
  Json report = add_row(module.top, module.latency,
                        rtl::estimate_module_cost(module.source, module.top, how));
  if (named) {
    report["beside"] =
        add_row(named->label(), 0, rtl::estimate_cost(expand(named->unit), how).total);
  }
  progress.clear();
  const std::string note = concat(
      "These are Yosys's estimates. The module is synthesised whole, and its depth lies between "
      "ports and flip-flops.",
      named ? " mmalab's blocks are synthesised one by one, so their depth is an upper bound."
            : "");
  report["note"] = note;
  const TextRow heading{"module", "latency", "flip-flops", "cells", "transistors", "depth", "area"};
  print_out(options.json
                ? json_text(report)
                : concat(columns_text(heading, rows, "lr", 0), "\n", wrapped_text("", note, 0)));
  return kExitSame;
}

int run_cost(const CostCommandOptions& options) {
  if (const auto module = options.own.module()) return run_module_cost(options, *module);
  const NamedUnit named = options.unit.select();
  ProgressLine progress;
  const rtl::UnitCost cost = rtl::estimate_cost(
      expand(named.unit),
      {read_blocks(options.blocks), options.liberty,
       [&](const std::string& block) { progress.update("synthesising " + block); }});
  progress.clear();
  print_out((options.json ? cost_json : cost_text)(named.label(), cost, !options.liberty.empty()));
  return kExitSame;
}

}  // namespace

Action define_cost(Command& command) {
  auto options = std::make_shared<CostCommandOptions>();
  options->unit.add_to(command);
  const Option blocks = add_blocks_option(command, options->blocks);
  options->own.add_to(command, "Synthesise your own module").excludes(blocks);
  command.option("--liberty", options->liberty, "Also give the area in this cell library")
      .value_name("FILE");
  command.flag("--json", options->json, "Print one JSON object");
  command.example("mmalab cost --arch h100 --in fp16 --acc fp32", "Each block, and the total");
  command.example("mmalab cost --arch h100 --set extra_bits=3", "What does one more bit cost?");
  command.example("mmalab cost --rtl my_unit.sv --arch h100", "Your own module, beside ours");
  return [options] { return run_cost(*options); };
}

}  // namespace mmalab
