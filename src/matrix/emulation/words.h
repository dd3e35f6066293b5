// One operand of a multi-word product, as a sum of words.
#pragma once

#include "matrix/emulation/double_lines.h"

namespace mmalab {

// The bits that each word adds: a format's precision, or an integer's bits without the sign.
int bits_per_word(const Format& format);

// Line i, times 2^shift(i), is about the sum over j of word j times 2^(-j * bits_per_word).
class Words {
 public:
  // Splits the rows of a matrix of fp64 codes. Each is scaled by the largest power of two that
  // keeps it, and its first word, within `limit` and within the format's range.
  Words(const Matrix& matrix, const Format& format, int count, Rounding rounding, double limit,
        const Heartbeat& heartbeat);

  int shift(std::size_t line) const { return shifts_[line]; }
  // Word `index` times 2^-down, rounded to nearest even in the words' format, and then written in
  // `operand_format`, which holds all of that format's values.
  Matrix operand(int index, int down, const Format& operand_format) const;

 private:
  Matrix recoded(const Matrix& word, int down, const Format& operand_format) const;

  Format format_;
  std::vector<int> shifts_;
  std::vector<Matrix> words_;
};

}  // namespace mmalab
