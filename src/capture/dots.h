// Independent dot products on a device, many to a launch.
#pragma once

#include "capture/instruction.h"
#include "model/engine/engine.h"

namespace mmalab::capture {

// A row of this K takes 256 MiB of registers with the most wasteful instruction.
inline constexpr std::size_t kDeepestRow = std::size_t{1} << 20;

// Adds the zeros that the device will see, up to a whole number of instructions. They can change
// d (-0 plus a product of zeros is +0), so it is the padded row that a capture must record.
// Throws Error beyond kDeepestRow.
void pad_to_depth(const Instruction& instruction, Dot& dot);

// d for each of the padded dots.
std::vector<Code> run_dots(Backend& device, const Instruction& instruction,
                           std::span<const Dot> dots);

}  // namespace mmalab::capture
