// The options that choose which RTL runs, and how.
#pragma once

#include "cli/command.h"
#include "rtl/verilator/engine.h"

namespace mmalab {

Option add_blocks_option(Command& command, std::string& folder);
// Notes say which blocks differ from the built-in ones, and which HDL files there are not read.
rtl::Sources read_blocks(const std::string& folder);

// For `replay`.
struct RtlOptions {
  bool cosim = false;
  std::string blocks;
  std::vector<std::string> files;
  std::string top;
  int latency = 0;

  void add_to(Command& command);
  // Any of them implies --engine rtl.
  bool any_given() const { return cosim || !blocks.empty() || !files.empty(); }
  rtl::Implementation implementation() const;
};

}  // namespace mmalab
