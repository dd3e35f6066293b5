// UNIT: --arch NAME|FILE.toml [--instr I] [--in FMT[,FMT]] [--acc FMT] [--scale S] [--set K=V]...
#pragma once

#include "cli/command.h"
#include "vectors/replay/set_unit.h"

namespace mmalab {

struct UnitOptions {
  std::string arch;
  std::string instr;
  std::string inputs;
  std::string acc;
  std::string scale;
  std::vector<std::string> settings;

  void add_to(Command& command);
  // All but --arch, for a command that takes several designs.
  void add_query_to(Command& command);

  // These options for one design of several, written as ARCH[:INSTR][:KNOB=VALUE]...
  UnitOptions for_design(const std::string& text) const;

  UnitRequest request() const;
  // Both throw Error if --arch was not given.
  Design design() const;
  NamedUnit select() const { return select(design()); }
  NamedUnit select(const Design& from) const;
};

}  // namespace mmalab
