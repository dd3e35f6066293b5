#include "capture/layout.h"

namespace mmalab::capture {
namespace {

// An fp4 code that has a byte to itself sits in bits 2 to 5.
int shift_in_element(const Instruction& instruction, const Format& format) {
  return format.bits() == 4 && element_bits(instruction) == 8 ? 2 : 0;
}

// MFMA: each quarter of the wavefront holds a quarter of k, for all 16 rows or columns.
Slot mfma_operand_slot(const Instruction& instruction, int line, int k) {
  const int per_lane = instruction.k / 4;
  return {line + 16 * (k / per_lane), k % per_lane * element_bits(instruction)};
}

// PTX: the four lanes of a quad take turns along k, a register's worth each.
struct QuadPlace {
  int lane;
  int turn;
  int bit;
  int register_bits;
};

QuadPlace quad_place(const Instruction& instruction, int k) {
  const int bits = element_bits(instruction);
  const int per_register = bits >= 32 ? 1 : 32 / bits;
  return {k / per_register % 4, k / per_register / 4, k % per_register * bits, per_register * bits};
}

// A warp has 16 rows, and a quad has two of them, 8 apart.
int first_thread_of_row(int row) {
  return 32 * (row / 16) + 4 * (row % 8);
}

}  // namespace

int thread_count(const Instruction& instruction) {
  if (instruction.family == Family::kMfma) return 64;
  return instruction.family == Family::kWgmma ? 128 : 32;
}

int element_bits(const Instruction& instruction) {
  return instruction.instr == "mxf4" ? 4 : std::max(instruction.formats.a.bits(), 8);
}

Slot a_slot(const Instruction& instruction, int row, int k) {
  if (instruction.family == Family::kMfma) return mfma_operand_slot(instruction, row, k);
  const QuadPlace place = quad_place(instruction, k);
  const int index = 2 * place.turn + row / 8 % 2;
  return {first_thread_of_row(row) + place.lane,
          index * place.register_bits + place.bit +
              shift_in_element(instruction, instruction.formats.a)};
}

Slot b_slot(const Instruction& instruction, int k, int column) {
  if (instruction.family == Family::kMfma) return mfma_operand_slot(instruction, column, k);
  if (instruction.is_sparse) {
    // kSparseMetadata selects the second half of each group: one value in tf32, and otherwise two.
    const int stored = element_bits(instruction) == 32 ? 1 : 2;
    k += (k / stored + 1) * stored;
  }
  if (instruction.family == Family::kWgmma) {
    const int byte = k * element_bits(instruction) / 8;
    return {0, 8 * (column / 8 * kStrideByteOffset + byte / 16 * kLeadingByteOffset +
                    column % 8 * 16 + byte % 16)};
  }
  const QuadPlace place = quad_place(instruction, k);
  return {4 * column + place.lane, place.turn * place.register_bits + place.bit +
                                       shift_in_element(instruction, instruction.formats.b)};
}

Slot acc_slot(const Instruction& instruction, int row, int column) {
  const int bits = instruction.formats.d.bits();
  if (instruction.family == Family::kMfma) return {column + 16 * (row / 4), row % 4 * bits};
  return {first_thread_of_row(row) + column / 2, (2 * (row / 8 % 2) + column % 2) * bits};
}

Slot a_scale_slot(int row, int block) {
  return {first_thread_of_row(row) + row / 8, 8 * block};
}

Slot b_scale_slot(int column, int block) {
  return {4 * column, 32 + 8 * block};
}

}  // namespace mmalab::capture
