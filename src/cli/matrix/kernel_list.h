// The named kernels, as `list` shows them.
#pragma once

#include "cli/json_output.h"

namespace mmalab {

// A line for each.
std::string kernel_summary();
// With schedules, parameters and sources.
std::string kernel_details();
Json kernels_json();

}  // namespace mmalab
