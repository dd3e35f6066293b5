// One launch's matrices, packed into registers.
#pragma once

#include <span>

#include "capture/layout.h"

namespace mmalab::capture {

// Each job is one m by n product over `steps` instructions. What is not set is code 0, and nothing
// may be set twice.
class Batch {
 public:
  // The instruction outlives the batch.
  Batch(const Instruction& instruction, std::size_t jobs, std::size_t steps);

  // Each takes up to steps * k codes, with their scales.
  void set_row(std::size_t job, int row, std::span<const Code> a, std::span<const Code> scales);
  void set_column(std::size_t job, int column, std::span<const Code> b,
                  std::span<const Code> scales);
  void set_c(std::size_t job, int row, int column, Code c);

  void run(Backend& device) { device.run(instruction_.id, registers_); }
  Code d(std::size_t job, int row, int column) const;

 private:
  // One operand's places within the words of one instruction.
  struct Places {
    std::size_t words = 0;
    int depth = 0;
    std::vector<int> bits;  // [row or column][k]
  };

  template <typename SlotOf>
  static Places places_of(int words, int threads, int lines, int depth, SlotOf slot_of);
  void scatter(const Places& places, std::size_t job, int line, std::span<const Code> codes,
               std::vector<std::uint32_t>& words) const;

  const Instruction& instruction_;
  Registers registers_;
  Places a_;
  Places b_;
  Places acc_;
  Places a_scales_;
  Places b_scales_;
};

}  // namespace mmalab::capture
