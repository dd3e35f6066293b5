#pragma once

#include "capture/instruction.h"

namespace mmalab::capture {

// Multiplies whole matrices of small integers, whose sums every known unit holds exactly, and
// throws Error unless all of D is right. It cannot see the same reordering of k in both A and B.
void check_layout(Backend& device, const Instruction& instruction);

}  // namespace mmalab::capture
