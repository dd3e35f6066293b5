// The operands of an emulated product as the host's doubles, and its results as codes.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "matrix/arrays/conversion.h"
#include "matrix/gemm/gemm.h"
#include "model/blocks/convert.h"

namespace mmalab {

inline double fp64_at(const Matrix& matrix, std::size_t row, std::size_t col) {
  return std::bit_cast<double>(matrix.at(row, col));
}

// The rows of A or the columns of B. A line with an infinity or a NaN is held as zeros, since none
// of its results is finite: restore_special_values() computes those.
class DoubleLines {
 public:
  // The rows of a matrix of fp64 codes.
  explicit DoubleLines(const Matrix& matrix);

  std::size_t count() const { return largest_.size(); }
  std::size_t depth() const { return depth_; }
  std::span<const double> operator[](std::size_t line) const {
    return {values_.data() + line * depth_, depth_};
  }
  // The largest magnitude, before any scale().
  double largest(std::size_t line) const { return largest_[line]; }

  // Multiplies each line by 2^its shift.
  void scale(std::span<const int> shifts);
  void truncate();

 private:
  std::size_t depth_;
  std::vector<double> values_;
  std::vector<double> largest_;
};

// Throws Error unless A and B hold fp64 codes and can be multiplied, and `out` can hold a product.
void require_emulable(const Matrix& a, const Matrix& b, const Format& out);
void require_result_format(const Format& out);

// The code of value * 2^shift, rounded once to nearest even.
Code nearest_code(double value, int shift, const Format& out);

// Gives each element of D that an infinity or a NaN of A or B reaches its IEEE 754 value.
void restore_special_values(const Matrix& a, const Matrix& b, const Format& out, Matrix& d,
                            const GemmOptions& options);
// Reports no progress yet, which lets the caller cancel the work before the first product.
Heartbeat heartbeat_of(const GemmOptions& options);

}  // namespace mmalab
