#pragma once

#include "cli/command.h"

namespace mmalab {

inline Option add_blocks_option(Command& command, std::string& folder) {
  return command
      .option("--blocks", folder, "Use the mma_*.sv files here in place of the built-in blocks")
      .value_name("DIR");
}

}  // namespace mmalab
