#include "rtl/cost/cost.h"

#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "rtl/emit/structure.h"
#include "rtl/emit/verilog_text.h"
#include "rtl/tools/cache.h"
#include "rtl/tools/tools.h"
#include "support/line_reader.h"
#include "support/output_file.h"

namespace mmalab::rtl {
namespace {

constexpr std::size_t kLargestReport = 1 << 20;
constexpr std::size_t kLargestLiberty = std::size_t{1} << 30;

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
    }
  }
  // A module of wires alone has no area line, and a path of length -1.
  cost.depth = std::max<int>(depth.value_or(0), 0);
  return depth ? std::optional(cost) : std::nullopt;
}

class Synthesiser {
 public:
  explicit Synthesiser(const CostOptions& options)
      : blocks_(options.blocks), liberty_file_(options.liberty_file) {
    if (options.liberty_file.empty()) return;
    liberty_ = read_text_file(options.liberty_file, kLargestLiberty);
    liberty_hash_ = content_hash(liberty_);
    if (liberty_.find("area") == std::string::npos) {
      throw Error(options.liberty_file, ": not a Liberty file whose cells have an area");
    }
  }

  Cost cost_of(const Cell& cell) const {
    Sources sources = needed_by({cell.module}, blocks_);
    std::vector<CellPort> ports = cell.inputs;
    ports.push_back(cell.output);
    sources.push_back(
        {"top.sv", concat(module_header("top", cell.inputs, {cell.output}),
                          instances_text(cell.module, cell.parameters, {{"u", same_names(ports)}}),
                          "endmodule\n")});
    return cost_of(sources, script("top", false));
  }

  Cost cost_of(const SourceFile& source, const std::string& top) const {
    return cost_of(Sources{source}, script(top, true));
  }

 private:
  Cost cost_of(const Sources& sources, const std::string& commands) const {
    const std::string key =
        concat(tool_identity(kYosys), commands, liberty_hash_, all_text(sources));
    for (bool is_retry = false;; is_retry = true) {
      const auto report = cached("cost", key, [&](const std::filesystem::path& scratch) {
        const std::string files = join(write_sources(scratch, sources), " ");
        if (!liberty_.empty()) write_file(scratch / "cells.lib", liberty_);
        run_yosys(files, commands, scratch);
        return "report.txt";
      });
      if (const auto cost = read_report(report)) return *cost;
      if (is_retry) throw Error(report.string(), ": cannot find the figures in Yosys's report");
      std::filesystem::remove(report);
    }
  }

  void run_yosys(const std::string& files, const std::string& commands,
                 const std::filesystem::path& scratch) const {
    try {
      run_tool(kYosys, {"-q", "-p", concat("read_verilog -defer -sv ", files, "; ", commands)},
               {scratch});
    } catch (const Error& error) {
      const std::string message = lower_case(error.what());
      const auto says = [&](const char* word) { return message.find(word) != std::string::npos; };
      if (liberty_.empty() || !(says("abc") || says("liberty"))) throw;
      throw Error(liberty_file_, ": cannot map to its cells, which must include a buffer, an ",
                  "inverter and two-input gates: ", error.what());
    }
  }

  // Without clean-up ABC works in our scratch folder, and leaves nothing elsewhere if it dies.
  // Yosys knows the transistors of the plain flip-flop alone, so enables and resets become gates.
  std::string script(const std::string& top, bool has_state) const {
    return concat("scratchpad -set abc.nocleanup 1; synth -flatten -top ", top,
                  has_state ? "; async2sync; dffunmap; techmap; opt_clean" : "",
                  "; tee -q -o report.txt stat -json -tech cmos -top ", top,
                  "; tee -q -a report.txt ltp -noff",
                  liberty_.empty() ? ""
                                   : concat(has_state ? "; dfflibmap -liberty cells.lib" : "",
                                            "; abc -liberty cells.lib; opt_clean; ",
                                            "tee -q -a report.txt stat -liberty cells.lib"));
  }

  const Sources& blocks_;
  std::string liberty_file_;
  std::string liberty_;
  std::string liberty_hash_;
};

void add_size(Cost& sum, const Cost& part) {
  sum.cells += part.cells;
  sum.transistors += part.transistors;
  sum.area += part.area;
}

BlockCost block_cost(const BlockInstances& block, const Synthesiser& synthesiser) {
  BlockCost result{block.name};
  int step = 0;
  int depth_before_step = 0;  // a shifter's lanes wait for its maximum tree
  const Cell* previous = nullptr;
  Cost cost;
  for (const Instance& instance : block.instances) {
    if (previous == nullptr || *previous != instance.cell)
      cost = synthesiser.cost_of(instance.cell);
    previous = &instance.cell;
    add_size(result.cost, cost);
    if (std::exchange(step, instance.step) != instance.step) depth_before_step = result.cost.depth;
    if (step == block.instances.back().step) ++result.lanes;
    result.cost.depth = std::max(result.cost.depth, depth_before_step + cost.depth);
  }
  return result;
}

}  // namespace

UnitCost estimate_cost(const Netlist& netlist, const CostOptions& options) {
  const Synthesiser synthesiser(options);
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
  return unit;
}

Cost estimate_module_cost(const SourceFile& source, const std::string& top,
                          const CostOptions& options) {
  if (options.on_progress) options.on_progress(top);
  return Synthesiser(options).cost_of(source, top);
}

}  // namespace mmalab::rtl
