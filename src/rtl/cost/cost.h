// What a netlist's RTL costs, from synthesising each distinct module once with Yosys.
#pragma once

#include <functional>

#include "rtl/emit/pipeline.h"
#include "rtl/tools/sources.h"

namespace mmalab::rtl {

struct Cost {
  std::int64_t cells = 0;          // two-input gates, inverters and multiplexers
  std::int64_t transistors = 0;    // Yosys's estimate for static CMOS
  int depth = 0;                   // cells on the longest path
  double area = 0;                 // in a Liberty file's unit; 0 without one
  std::int64_t flip_flops = 0;     // among the cells
  std::optional<double> delay_ns;  // of a whole design, if the library and OpenSTA can time it
};

struct BlockCost {
  std::string name;
  int lanes = 0;
  Cost cost;
};

struct UnitCost {
  std::vector<BlockCost> blocks;
  // Its depth adds up the blocks' own along the deepest route, so it is an upper bound. Its area
  // and delay are those of the flattened design.
  Cost total;
};

struct CostOptions {
  Sources blocks = builtin_blocks();
  std::string liberty_file;  // or kOpenLibrary; empty for none
  std::function<void(const std::string& block)> on_progress;
};

// Throws Error if Yosys is missing, or refuses the sources or the Liberty file.
UnitCost estimate_cost(const Netlist& netlist, const CostOptions& options = {});

// A module of anyone's, flattened and whole. Its depth is that between ports and flip-flops.
Cost estimate_module_cost(const SourceFile& source, const std::string& top,
                          const CostOptions& options = {});

// Balanced by the depth of each block's gates.
Pipeline plan_pipeline(const Netlist& netlist, int stages, const CostOptions& options = {});

}  // namespace mmalab::rtl
