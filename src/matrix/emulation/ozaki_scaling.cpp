#include "matrix/emulation/ozaki_scaling.h"

#include <algorithm>
#include <cmath>

#include "matrix/arrays/keep.h"
#include "matrix/emulation/integer_product.h"

namespace mmalab {
namespace {

// GEMMul8's margins for the error of a GPU's log2.
constexpr double kJustOverHalf = 0x1.000006p-1;
constexpr double kLog2Margin = 0x1p-22;
// The accurate scaling bounds each magnitude by an integer of up to 2^(kBoundExponent + 1).
constexpr int kBoundExponent = 5;

int floor_of(double value) {
  return static_cast<int>(std::floor(value));
}

int top_exponent(const DoubleLines& lines, std::size_t line) {
  return lines.largest(line) == 0 ? 0 : std::ilogb(lines.largest(line));
}

// An upper bound of the sum of (value * 2^-top)^2. Without `top` the sum could leave fp64's range.
double sum_of_squares(std::span<const double> values, int top) {
  double sum = 0;
  for (const double value : values) {
    const double scaled = std::ldexp(value, -top);
    sum += scaled * scaled;
  }
  return sum * (1 + static_cast<double>(values.size() + 1) * 0x1p-52);
}

std::vector<int> fast_shifts(const DoubleLines& lines, OzakiScaling scaling, double operand_bits) {
  std::vector<int> shifts(lines.count());
  for (std::size_t line = 0; line < lines.count(); ++line) {
    if (lines.largest(line) == 0) continue;
    const int top = top_exponent(lines, line);
    const double log_sum = std::log2(sum_of_squares(lines[line], top));
    // The original takes the sum of the unscaled squares, and so subtracts `top` twice.
    const double log_norm = scaling == OzakiScaling::kOriginalFast
                                ? 1 + std::max(1.0, kJustOverHalf * (log_sum + 2 * top))
                                : (log_sum + kLog2Margin) / 2;
    shifts[line] = floor_of(operand_bits - log_norm) - top;
  }
  return shifts;
}

struct MagnitudeBounds {
  Matrix codes;
  std::vector<int> shifts;  // of each line, by which the codes bound its magnitudes
};

MagnitudeBounds magnitude_bounds(const Matrix& matrix, const Format& format) {
  const DoubleLines lines(matrix);
  MagnitudeBounds bounds{kept_like(matrix, Matrix(lines.count(), lines.depth(), format))};
  for (std::size_t line = 0; line < lines.count(); ++line) {
    const int shift = bounds.shifts.emplace_back(kBoundExponent - top_exponent(lines, line));
    for (std::size_t k = 0; k < lines.depth(); ++k) {
      const double magnitude = std::abs(lines[line][k]);
      if (magnitude == 0) continue;
      bounds.codes.set(line, k,
                       static_cast<Code>(std::max(1.0, std::ceil(std::ldexp(magnitude, shift)))));
    }
  }
  return bounds;
}

std::vector<int> accurate_shifts(std::vector<int> shifts,
                                 std::span<const std::int64_t> largest_sums, double operand_bits) {
  for (std::size_t line = 0; line < shifts.size(); ++line) {
    const double log_sum = std::log2(static_cast<double>(largest_sums[line]));
    shifts[line] += floor_of(operand_bits - kJustOverHalf * log_sum);
  }
  return shifts;
}

}  // namespace

OzakiShifts ozaki_shifts(const Matrix& rows, const Matrix& cols, OzakiScaling scaling,
                         double operand_bits, const Unit& unit, const GemmOptions& options) {
  if (scaling != OzakiScaling::kAccurate) {
    const auto shifts_of = [&](const Matrix& lines) {
      return *derived(lines, std::pair(scaling, operand_bits),
                      [&] { return fast_shifts(DoubleLines(lines), scaling, operand_bits); });
    };
    return {shifts_of(rows), shifts_of(cols)};
  }
  const auto bounds_of = [](const Matrix& lines, const Format& format) {
    return derived(lines, format, [&] { return magnitude_bounds(lines, format); });
  };
  const auto of_rows = bounds_of(rows, unit.a);
  const auto of_cols = bounds_of(cols, unit.b);
  const auto sums = integer_product(unit, of_rows->codes, of_cols->codes.transposed(),
                                    std::uint64_t{1} << 2 * (kBoundExponent + 1), options);
  // From 1, so that a line whose products are all zero has a logarithm too.
  std::vector<std::int64_t> in_row(rows.rows(), 1);
  std::vector<std::int64_t> in_col(cols.rows(), 1);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::size_t col = 0; col < cols.rows(); ++col) {
      const std::int64_t sum = sums[row * cols.rows() + col];
      in_row[row] = std::max(in_row[row], sum);
      in_col[col] = std::max(in_col[col], sum);
    }
  }
  return {accurate_shifts(of_rows->shifts, in_row, operand_bits),
          accurate_shifts(of_cols->shifts, in_col, operand_bits)};
}

}  // namespace mmalab
