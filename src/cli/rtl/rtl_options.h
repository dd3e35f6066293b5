// The options of `replay` that choose which RTL runs, and how.
#pragma once

#include "cli/command.h"
#include "rtl/verilator/engine.h"

namespace mmalab {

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
