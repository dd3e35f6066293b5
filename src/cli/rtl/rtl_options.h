// The options that choose which RTL runs, and how.
#pragma once

#include "cli/command.h"
#include "rtl/verilator/engine.h"

namespace mmalab {

Option add_blocks_option(Command& command, std::string& folder);
// Notes say which blocks differ from the built-in ones, and which HDL files there are not read.
rtl::Sources read_blocks(const std::string& folder);

// --rtl FILE, --top NAME and --latency N: a user's own module.
struct OwnModuleOptions {
  std::vector<std::string> files;
  std::string top;
  int latency = 0;

  // `purpose` starts the help of --rtl, which is returned.
  Option add_to(Command& command, const std::string& purpose);
  bool given() const { return !files.empty(); }
  std::optional<rtl::UserModule> module() const;
};

// Those of `replay`.
struct RtlOptions {
  bool cosim = false;
  std::string blocks;
  OwnModuleOptions own;

  void add_to(Command& command);
  bool has_own_sources() const { return !blocks.empty() || own.given(); }
  // Any of them implies --engine rtl.
  bool any_given() const { return cosim || has_own_sources(); }
  rtl::Implementation implementation() const;
};

}  // namespace mmalab
