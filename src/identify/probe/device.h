// A unit that we can only ask: a shell command that filters .vec text.
#pragma once

#include <chrono>
#include <functional>

#include "model/engine/engine.h"
#include "vectors/files/set_header.h"

namespace mmalab {

// Gives d for each vector of a batch.
using Device = std::function<std::vector<Code>(std::span<const Dot>)>;

// Each call runs `command` once, sends it a header of formats alone and the rows, and reads back
// the same rows with d. It throws Error if the command fails, outlasts `timeout`, or prints
// anything else. Headers and comments in its output are not read. `most_digits` outlives the
// device, and is raised to the number of hex digits of each d as printed.
Device command_device(const std::string& command, const RowFormats& formats,
                      std::chrono::seconds timeout, std::size_t& most_digits);

// Puts some vectors in each batch a second time, from that batch and from the first, and throws
// Error if an answer changes.
Device checked_for_repeats(Device device, const RowFormats& formats);

}  // namespace mmalab
