#include "rtl/cost/cost.h"

#include <charconv>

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

// The number that follows `label`, and `then` after it, in a report of Yosys.
std::optional<double> reported(std::string_view report, std::string_view label,
                               std::string_view then) {
  const std::size_t at = report.find(then, report.find(label));
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trim(report.substr(at + then.size()));
  double value = 0;
  if (std::from_chars(rest.data(), rest.data() + rest.size(), value).ec != std::errc{}) {
    return std::nullopt;
  }
  return value;
}

std::optional<Cost> read_report(const std::filesystem::path& file) {
  const std::string report = read_text_file(file.string(), kLargestReport);
  const auto cells = reported(report, "\"num_cells\"", ":");
  const auto transistors = reported(report, "\"estimated_num_transistors\"", ": \"");
  const auto depth = reported(report, "Longest topological path", "length=");
  if (!cells || !transistors || !depth) return std::nullopt;
  // A module of wires alone has no area line, and no path.
  return Cost{static_cast<std::int64_t>(*cells), static_cast<std::int64_t>(*transistors),
              std::max(static_cast<int>(*depth), 0),
              reported(report, "Chip area", ":").value_or(0)};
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
    const std::string key =
        concat(tool_identity(kYosys), script(), liberty_hash_, all_text(sources));
    for (bool is_retry = false;; is_retry = true) {
      const auto report = cached("cost", key, [&](const std::filesystem::path& scratch) {
        const std::string files = join(write_sources(scratch, sources), " ");
        if (!liberty_.empty()) write_file(scratch / "cells.lib", liberty_);
        run_yosys(files, scratch);
        return "report.txt";
      });
      if (const auto cost = read_report(report)) return *cost;
      if (is_retry) throw Error(report.string(), ": cannot find the figures in Yosys's report");
      std::filesystem::remove(report);
    }
  }

 private:
  void run_yosys(const std::string& files, const std::filesystem::path& scratch) const {
    try {
      run_tool(kYosys, {"-q", "-p", concat("read_verilog -defer -sv ", files, "; ", script())},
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
  std::string script() const {
    return concat(
        "scratchpad -set abc.nocleanup 1; ",
        "synth -flatten -top top; tee -q -o report.txt stat -json -tech cmos -top top; ",
        "tee -q -a report.txt ltp -noff",
        liberty_.empty()
            ? ""
            : "; abc -liberty cells.lib; opt_clean; tee -q -a report.txt stat -liberty cells.lib");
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
  int depth_before_lanes = 0;  // a shifter's lanes wait for its maximum tree
  const Cell* previous = nullptr;
  Cost cost;
  for (const Instance& instance : block.instances) {
    if (previous == nullptr || *previous != instance.cell)
      cost = synthesiser.cost_of(instance.cell);
    previous = &instance.cell;
    add_size(result.cost, cost);
    if (instance.cell.output.carries == Carries::kExponent) {
      depth_before_lanes = cost.depth;
    } else {
      ++result.lanes;
      result.cost.depth = std::max(result.cost.depth, depth_before_lanes + cost.depth);
    }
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

}  // namespace mmalab::rtl
