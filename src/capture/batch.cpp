#include "capture/batch.h"

#include "model/formats/wide.h"

namespace mmalab::capture {
namespace {

// Only fp64 codes span two words, and they start at a word's first bit.
void put_code(std::uint32_t* words, int bit, Code code) {
  words[bit / 32] |= static_cast<std::uint32_t>(code) << bit % 32;
  if (code >> 32 != 0) words[bit / 32 + 1] = static_cast<std::uint32_t>(code >> 32);
}

}  // namespace

template <typename SlotOf>
Batch::Places Batch::places_of(int words, int threads, int lines, int depth, SlotOf slot_of) {
  Places places{static_cast<std::size_t>(words), depth};
  for (int line = 0; line < lines; ++line) {
    for (int k = 0; k < depth; ++k) {
      const Slot slot = slot_of(line, k);
      places.bits.push_back(slot.thread * (32 * words / threads) + slot.bit);
    }
  }
  return places;
}

Batch::Batch(const Instruction& instruction, std::size_t jobs, std::size_t steps)
    : instruction_(instruction), registers_{jobs, steps, thread_count(instruction)} {
  const int threads = registers_.threads;
  const int m = instruction.m;
  const int n = instruction.n;
  const int line_words = instruction.k * element_bits(instruction) / 32;
  a_ = places_of(m * line_words, threads, m, instruction.k,
                 [&](int row, int k) { return a_slot(instruction, row, k); });
  b_ = places_of(n * line_words * (instruction.is_sparse ? 2 : 1), threads, n, instruction.k,
                 [&](int column, int k) { return b_slot(instruction, k, column); });
  acc_ = places_of(m * n * instruction.formats.d.bits() / 32, threads, m, n,
                   [&](int row, int column) { return acc_slot(instruction, row, column); });
  if (const auto& scale = instruction.formats.scale) {
    a_scales_ = places_of(2 * threads, threads, m, instruction.k / scale->lanes, a_scale_slot);
    b_scales_ = places_of(2 * threads, threads, n, instruction.k / scale->lanes, b_scale_slot);
  }
  registers_.a.resize(jobs * steps * a_.words);
  registers_.b.resize(jobs * steps * b_.words);
  registers_.scales.resize(jobs * steps * a_scales_.words);
  registers_.acc.resize(jobs * acc_.words);
}

void Batch::scatter(const Places& places, std::size_t job, int line, std::span<const Code> codes,
                    std::vector<std::uint32_t>& words) const {
  const int* bits = places.bits.data() + line * places.depth;
  std::uint32_t* step_words = words.data() + job * registers_.steps * places.words;
  int k = 0;
  for (const Code code : codes) {
    put_code(step_words, bits[k], code);
    if (++k < places.depth) continue;
    k = 0;
    step_words += places.words;
  }
}

void Batch::set_row(std::size_t job, int row, std::span<const Code> a,
                    std::span<const Code> scales) {
  scatter(a_, job, row, a, registers_.a);
  scatter(a_scales_, job, row, scales, registers_.scales);
}

void Batch::set_column(std::size_t job, int column, std::span<const Code> b,
                       std::span<const Code> scales) {
  scatter(b_, job, column, b, registers_.b);
  scatter(b_scales_, job, column, scales, registers_.scales);
}

void Batch::set_c(std::size_t job, int row, int column, Code c) {
  put_code(&registers_.acc[job * acc_.words], acc_.bits[row * acc_.depth + column], c);
}

Code Batch::d(std::size_t job, int row, int column) const {
  const int bit = acc_.bits[row * acc_.depth + column];
  const std::uint32_t* word = &registers_.acc[job * acc_.words + bit / 32];
  const int bits = instruction_.formats.d.bits();
  return bits == 64 ? Code{word[1]} << 32 | word[0] : low_bits(word[0] >> bit % 32, bits);
}

}  // namespace mmalab::capture
