// Where each element of A, B and C sits among the threads' registers.
#pragma once

#include "capture/instruction.h"

namespace mmalab::capture {

// A code's lowest bit, counted through one thread's registers of one operand. wgmma's B is in
// shared memory, which counts as the registers of thread 0.
struct Slot {
  int thread = 0;
  int bit = 0;

  bool operator==(const Slot&) const = default;
};

Slot a_slot(const Instruction& instruction, int row, int k);
// For a sparse form, of the element that stored product k meets.
Slot b_slot(const Instruction& instruction, int k, int column);
Slot acc_slot(const Instruction& instruction, int row, int column);
// For the `block`-th run of k that has a scale of its own. A's register comes first, then B's.
Slot a_scale_slot(int row, int block);
Slot b_scale_slot(int column, int block);

// The threads that issue the instruction together.
int thread_count(const Instruction& instruction);
// The bits that an element of A or B occupies, which for fp6 and fp4 may be more than it has.
int element_bits(const Instruction& instruction);

}  // namespace mmalab::capture
