#include "cli/commands.h"
#include "cli/console.h"
#include "cli/unit_options.h"
#include "model/designs/design_file.h"
#include "rtl/cost/cost.h"
#include "rtl/emit/testbench_module.h"
#include "rtl/emit/top_module.h"
#include "support/input_guard.h"
#include "support/line_reader.h"
#include "support/output_file.h"

namespace mmalab {
namespace {

struct EmitOptions {
  UnitOptions unit;
  std::string folder;
  std::string prefix;
  int vectors = 100;
  int stages = 0;
  bool force = false;
};

std::vector<std::string> describe_unit(const NamedUnit& named) {
  std::vector<std::string> lines{named.label()};
  for (const Knob& knob : all_knobs()) {
    if (knob.is_alias || knob.name == "graph" || !knob.applies_to(named.unit.wiring)) continue;
    lines.push_back(concat("  ", knob.name, " = ", knob.get(named.unit)));
  }
  for (const std::string& line : graph_lines(named.unit.graph)) lines.push_back("  " + line);
  return lines;
}

// People edit the blocks in place, for --blocks.
void require_no_edits_lost(const std::filesystem::path& folder, const rtl::Sources& files) {
  constexpr std::size_t kLargestFile = 16 << 20;
  for (const rtl::SourceFile& file : files) {
    const std::string path = (folder / file.name).string();
    if (!std::filesystem::exists(path)) continue;
    const ExpendableInput earlier_output(path);
    if (read_text_file(path, kLargestFile) != file.text) {
      throw Error(path, ": the file is there with other contents; --force overwrites it");
    }
  }
}

rtl::Pipeline pipeline_of(const Netlist& netlist, int stages) {
  if (stages == 0) return {};
  ProgressLine progress;
  return rtl::plan_pipeline(netlist, stages, {.on_progress = [&](const std::string& module) {
                              progress.update("measuring " + module);
                            }});
}

void report_stages(const rtl::Pipeline& pipeline) {
  if (pipeline.stages() == 0) return;
  std::vector<std::string> depths;
  for (const int depth : pipeline.depths) depths.push_back(concat(depth));
  print_out(concat("The latency is ", pipeline.stages(),
                   ". Gates in depth, by stage: ", join(depths), ".\n"));
  if (pipeline.depths.back() > 0) return;
  print_note(
      "registers stand only between blocks, so the last stages hold no logic; retiming can use "
      "them");
}

int run_emit(const EmitOptions& options) {
  const std::string top = (options.prefix.empty() ? "" : options.prefix + "_") + rtl::kTopModule;
  if (!rtl::is_identifier(top)) {
    throw Error("--prefix: ", quoted_text(options.prefix),
                " is not letters, digits and underscores, with no digit first");
  }
  const NamedUnit named = options.unit.select();
  const Netlist netlist = expand(named.unit);
  const rtl::Pipeline pipeline = pipeline_of(netlist, options.stages);
  rtl::Sources files =
      rtl::design_sources(netlist, rtl::builtin_blocks(), top, describe_unit(named), pipeline);
  std::string list;
  for (const rtl::SourceFile& file : files) list += file.name + "\n";
  files.push_back({top + ".f", list});
  files.push_back(rtl::testbench_source(named.unit, top, options.vectors, options.stages));

  require_writable_folder(options.folder);
  // All are checked before any is written.
  for (const auto& file : files) note_output(std::filesystem::path(options.folder) / file.name);
  if (!options.force) require_no_edits_lost(options.folder, files);
  rtl::write_sources(options.folder, files);
  report_stages(pipeline);
  print_out(concat(named.label(), ": module ", top, ", in ", files.size(), " files. To test it:\n",
                   "  cd ", path_word(options.folder), " && verilator --binary -F ", top, ".f ",
                   top, "_tb.sv --top-module ", top, "_tb && obj_dir/V", top, "_tb\n"));
  if (named.unit.c_format() != named.unit.acc) {
    print_note(
        "c has its own format, so this is a chain's first block; --set c=acc gives the rest");
  }
  return kExitSame;
}

}  // namespace

Action define_rtl(Command& command) {
  auto options = std::make_shared<EmitOptions>();
  options->unit.add_to(command);
  command.option("-o,--output", options->folder, "Where the files go").value_name("DIR").required();
  command.option("--prefix", options->prefix, "Name the top module NAME_mma_unit")
      .value_name("NAME");
  command.option("--vectors", options->vectors, "How many vectors the testbench has")
      .between(1, 10000);
  command.option("--stages", options->stages, "Make a pipeline with this latency; 0 has no clock")
      .between(0, 64);
  command.flag("--force", options->force, "Overwrite files that have other contents");
  command.example("mmalab rtl --arch h100 --in fp16 --acc fp32 -o h100",
                  "A top module, its blocks, a file list and a testbench");
  command.example("mmalab rtl --arch h100 --stages 4 -o h100", "The same as a pipeline");
  return [options] { return run_emit(*options); };
}

}  // namespace mmalab
