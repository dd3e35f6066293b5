// --blocks DIR, for replay, prove and cost.
#pragma once

#include "cli/command.h"
#include "rtl/tools/sources.h"

namespace mmalab {

Option add_blocks_option(Command& command, std::string& folder);

// Notes say which blocks differ from the built-in ones, and which HDL files there are not read.
rtl::Sources read_blocks(const std::string& folder);

}  // namespace mmalab
