
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/json_output.h"
#include "cli/rtl/rtl_options.h"
#include "cli/unit_options.h"
#include "rtl/cost/cost.h"
#include "rtl/cost/library.h"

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

std::string library_label(const std::string& liberty) {
  return liberty == rtl::kOpenLibrary ? liberty + " (180 nm; areas in square micrometres)"
                                      : liberty;
}

std::string delay_text(const rtl::Cost& cost) {
  return cost.delay_ns ? number_text("%.2f", *cost.delay_ns) : "";
}

void note_missing_delay(const std::string& liberty, const rtl::Cost& cost) {
  if (liberty.empty() || cost.delay_ns) return;
  print_note(
      "there is no delay: it needs OpenSTA (on Debian: apt-get install opensta), and a "
      "library with timing tables for all of the design's cells");
}

std::string cost_text(const std::string& label, const rtl::UnitCost& unit,
                      const std::string& liberty) {
  const bool has_area = !liberty.empty();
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
  std::string mapped;
  if (has_area) {
    mapped = concat(
        "Library: ", library_label(liberty), "\nFlattened: area ",
        number_text("%.1f", unit.total.area),
        unit.total.delay_ns ? concat(", critical delay ", delay_text(unit.total), " ns") : "",
        "\n\n");
  }
  return concat(label, "\n\n", columns_text({}, rows, "lr", 0), "\n", mapped, kCostCaveat,
                "\nEach block is synthesised alone, so the total depth is an upper bound.\n");
}

Json with_figures(Json object, const rtl::Cost& cost, bool has_area) {
  object["cells"] = cost.cells;
  object["transistors"] = cost.transistors;
  object["depth"] = cost.depth;
  object["area"] = has_area ? Json(cost.area) : Json();
  return object;
}

Json with_totals(Json object, const rtl::Cost& cost, const std::string& liberty) {
  object = with_figures(std::move(object), cost, !liberty.empty());
  object["delay_ns"] = cost.delay_ns ? Json(*cost.delay_ns) : Json();
  object["library"] = liberty.empty() ? Json() : Json(library_label(liberty));
  return object;
}

std::string cost_json(const std::string& label, const rtl::UnitCost& unit,
                      const std::string& liberty) {
  const bool has_area = !liberty.empty();
  Json report = with_totals({{"unit", label}}, unit.total, liberty);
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
                    has_area ? number_text("%.1f", cost.area) : "", delay_text(cost)});
    return with_totals({{"unit", name}, {"latency", latency}, {"flip_flops", cost.flip_flops}},
                       cost, options.liberty);
  };
  const rtl::Cost own = rtl::estimate_module_cost(module.source, module.top, how);
  Json report = add_row(module.top, module.latency, own);
  if (named) {
    report["beside"] =
        add_row(named->label(), 0, rtl::estimate_cost(expand(named->unit), how).total);
  }
  progress.clear();
  note_missing_delay(options.liberty, own);
  const std::string note = concat(
      "These are Yosys's estimates. The module is synthesised whole, and its depth lies between "
      "ports and flip-flops.",
      named ? " mmalab's blocks are synthesised one by one, so their depth is an upper bound." : "",
      has_area ? concat(" The library is ", library_label(options.liberty), ".") : "");
  report["note"] = note;
  const TextRow heading{"module",      "latency", "flip-flops", "cells",
                        "transistors", "depth",   "area",       "delay (ns)"};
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
  note_missing_delay(options.liberty, cost.total);
  print_out((options.json ? cost_json : cost_text)(named.label(), cost, options.liberty));
  return kExitSame;
}

}  // namespace

Action define_cost(Command& command) {
  auto options = std::make_shared<CostCommandOptions>();
  options->unit.add_to(command);
  const Option blocks = add_blocks_option(command, options->blocks);
  options->own.add_to(command, "Synthesise your own module").excludes(blocks);
  command
      .option("--liberty", options->liberty,
              "Also give area and delay in this cell library, or in osu018")
      .value_name("FILE");
  command.flag("--json", options->json, "Print one JSON object");
  command.example("mmalab cost --arch h100 --in fp16 --acc fp32", "Each block, and the total");
  command.example("mmalab cost --arch h100 --set extra_bits=3", "What does one more bit cost?");
  command.example("mmalab cost --arch v100 --liberty osu018", "Area and delay at 180 nm");
  command.example("mmalab cost --rtl my_unit.sv --arch h100", "Your own module, beside ours");
  return [options] { return run_cost(*options); };
}

}  // namespace mmalab
