#include "rtl/cost/cost.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "rtl/cost/library.h"
#include "rtl/emit/top_module.h"
#include "rtl/emit/verilog_text.h"
#include "rtl/tools/cache.h"
#include "rtl/tools/tools.h"
#include "support/line_reader.h"

namespace mmalab::rtl {
namespace {

constexpr std::size_t kLargestReport = 1 << 20;
constexpr std::string_view kDelayMark = "Delay in ns: ";

// Without clean-up ABC works in our scratch folder, and leaves nothing elsewhere if it dies.
constexpr std::string_view kPreamble = "scratchpad -set abc.nocleanup 1; ";
// OpenSTA reads no concatenation on the left of an assignment.
constexpr std::string_view kWriteGates =
    "; splitnets; opt_clean -purge; write_verilog -simple-lhs -noattr -noexpr gates.v";
// Yosys knows the transistors of the plain flip-flop alone, so enables and resets become gates.
constexpr std::string_view kPlainFlipFlops = "; async2sync; dffunmap; techmap; opt_clean";

// Yosys has JSON for the gates, and only a line of text for the depth and for the area.
std::optional<Cost> read_report(const std::filesystem::path& file) {
  std::istringstream report(read_text_file(file.string(), kLargestReport));
  Cost cost;
  try {
    nlohmann::json gates;
    report >> gates;
    cost.cells = gates.at("design").at("num_cells");
    cost.transistors =
        std::stoll(gates["design"].at("estimated_num_transistors").get<std::string>());
    const auto counts = gates["design"].value("num_cells_by_type", nlohmann::json::object());
    for (const auto& [type, count] : counts.items()) {
      if (type.starts_with("$_DFF_")) cost.flip_flops += count.get<std::int64_t>();
    }
  } catch (const std::exception&) {
    return std::nullopt;
  }
  std::optional<std::int64_t> depth;
  for (std::string line; std::getline(report, line);) {
    if (line.starts_with("Longest topological path")) {
      depth = parse_integer(split(split(line, '=').back(), ')').front());
    } else if (trim(line).starts_with("Chip area")) {
      cost.area = parse_real(trim(split(line, ':').back())).value_or(0);
    } else if (line.starts_with(kDelayMark)) {
      cost.delay_ns = parse_real(line.substr(kDelayMark.size()));
    }
  }
  // A module of wires alone has no area line, and a path of length -1.
  cost.depth = std::max<int>(depth.value_or(0), 0);
  return depth ? std::optional(cost) : std::nullopt;
}

class Synthesiser {
 public:
  explicit Synthesiser(const CostOptions& options) : blocks_(options.blocks) {
    if (!options.liberty_file.empty()) library_.emplace(options.liberty_file);
  }

  Cost cost_of(const Cell& cell) {
    const auto known = std::ranges::find(known_, cell, &KnownCell::first);
    if (known != known_.end()) return known->second;
    Sources sources = needed_by({cell.module}, blocks_);
    std::vector<CellPort> ports = cell.inputs;
    ports.push_back(cell.output);
    sources.push_back(
        {"top.sv", concat(module_header("top", cell.inputs, {cell.output}),
                          instances_text(cell.module, cell.parameters, {{"u", same_names(ports)}}),
                          "endmodule\n")});
    return known_.emplace_back(cell, run(sources, "top", "synth -flatten -top top", false)).second;
  }

  Cost cost_of(const SourceFile& source, const std::string& top) const {
    return run({source}, top, concat("synth -flatten -top ", top, kPlainFlipFlops), true);
  }

  // Only its area and delay count. Each distinct module becomes gates once, and ABC maps them all
  // together, which takes a third of the time that flattening first would.
  Cost flattened_cost_of(const Netlist& netlist) const {
    return run(design_sources(netlist, blocks_), kTopModule,
               concat("synth -run :fine -top ", kTopModule,
                      "; memory_map; techmap; opt_expr; opt_clean -purge; flatten"),
               true);
  }

 private:
  using KnownCell = std::pair<Cell, Cost>;

  Cost run(const Sources& sources, const std::string& top, const std::string& synthesis,
           bool is_whole) const {
    const bool is_timed = is_whole && library_ && library_->can_time();
    const std::string commands =
        concat(kPreamble, synthesis, "; tee -q -o report.txt stat -json -tech cmos -top ", top,
               "; tee -q -a report.txt ltp -noff", library_ ? library_->mapping_commands() : "",
               is_timed ? kWriteGates : "");
    const std::string key = concat(tool_identity(kYosys), commands,
                                   library_ ? library_->identity() : "", all_text(sources));
    const auto build = [&](const std::filesystem::path& scratch) {
      const std::string files = join(write_sources(scratch, sources), " ");
      if (library_) library_->write_files(scratch);
      run_yosys(files, commands, scratch);
      if (const auto delay = is_timed ? library_->delay_of(top, scratch) : std::nullopt) {
        std::ofstream(scratch / "report.txt", std::ios::app) << kDelayMark << *delay << "\n";
      }
      return "report.txt";
    };
    for (bool is_retry = false;; is_retry = true) {
      const auto report = cached("cost", key, build);
      if (const auto cost = read_report(report)) return *cost;
      if (is_retry) throw Error(report.string(), ": cannot find the figures in Yosys's report");
      std::filesystem::remove(report);
    }
  }

  // Yosys only warns of an undriven signal, and then removes the logic that reads it.
  void run_yosys(const std::string& files, const std::string& commands,
                 const std::filesystem::path& scratch) const {
    try {
      run_tool(kYosys,
               {"-q", "-e", "has no driver", "-p",
                concat("read_verilog -defer -sv ", files, "; ", commands)},
               {scratch});
    } catch (const Error& error) {
      const std::string message = lower_case(error.what());
      const auto says = [&](const char* word) { return message.find(word) != std::string::npos; };
      if (!library_ || !(says("abc") || says("liberty"))) throw;
      throw Error(library_->name(), ": cannot map to its cells, which must include a buffer, an ",
                  "inverter and two-input gates: ", error.what());
    }
  }

  const Sources& blocks_;
  std::optional<CellLibrary> library_;
  std::vector<KnownCell> known_;
};

void add_size(Cost& sum, const Cost& part) {
  sum.cells += part.cells;
  sum.transistors += part.transistors;
  sum.area += part.area;
}

BlockCost block_cost(const BlockInstances& block, Synthesiser& synthesiser) {
  BlockCost result{block.name};
  int step = 0;
  int depth_before_step = 0;  // a shifter's lanes wait for its maximum tree
  for (const Instance& instance : block.instances) {
    const Cost cost = synthesiser.cost_of(instance.cell);
    add_size(result.cost, cost);
    if (std::exchange(step, instance.step) != instance.step) depth_before_step = result.cost.depth;
    if (step == block.instances.back().step) ++result.lanes;
    result.cost.depth = std::max(result.cost.depth, depth_before_step + cost.depth);
  }
  return result;
}

}  // namespace

UnitCost estimate_cost(const Netlist& netlist, const CostOptions& options) {
  Synthesiser synthesiser(options);
  UnitCost unit;
  std::vector<int> arrivals;
  for (const BlockInstances& block : instantiate(netlist)) {
    if (options.on_progress) options.on_progress(block.name);
    const Cost& cost = unit.blocks.emplace_back(block_cost(block, synthesiser)).cost;
    add_size(unit.total, cost);
    int start = 0;
    for (const int source : block.sources) start = std::max(start, arrivals[source]);
    arrivals.push_back(start + cost.depth);
  }
  unit.total.depth = arrivals.back();
  if (options.liberty_file.empty()) return unit;
  if (options.on_progress) options.on_progress("the flattened design");
  const Cost flattened = synthesiser.flattened_cost_of(netlist);
  unit.total.area = flattened.area;
  unit.total.delay_ns = flattened.delay_ns;
  return unit;
}

Pipeline plan_pipeline(const Netlist& netlist, int stages, const CostOptions& options) {
  Synthesiser synthesiser(options);
  return balanced_pipeline(netlist, stages, [&](const Cell& cell) {
    if (options.on_progress) options.on_progress(cell.module);
    return synthesiser.cost_of(cell).depth;
  });
}

Cost estimate_module_cost(const SourceFile& source, const std::string& top,
                          const CostOptions& options) {
  if (options.on_progress) options.on_progress(top);
  return Synthesiser(options).cost_of(source, top);
}

}  // namespace mmalab::rtl
