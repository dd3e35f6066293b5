#include "matrix/emulation/double_lines.h"

#include <algorithm>
#include <cmath>

#include "matrix/arrays/keep.h"

namespace mmalab {
namespace {

// For each row, the columns of its infinities and NaN.
std::vector<std::vector<std::size_t>> special_places(const Matrix& matrix) {
  std::vector<std::vector<std::size_t>> places(matrix.rows());
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (std::size_t k = 0; k < matrix.cols(); ++k) {
      if (!std::isfinite(fp64_at(matrix, row, k))) places[row].push_back(k);
    }
  }
  return places;
}

}  // namespace

DoubleLines::DoubleLines(const Matrix& matrix)
    : depth_(matrix.cols()), values_(matrix.rows() * depth_), largest_(matrix.rows()) {
  for (std::size_t line = 0; line < count(); ++line) {
    const auto values = std::span(values_).subspan(line * depth_, depth_);
    double largest = 0;
    bool is_finite = true;
    for (std::size_t k = 0; k < depth_; ++k) {
      values[k] = fp64_at(matrix, line, k);
      is_finite = is_finite && std::isfinite(values[k]);
      largest = std::max(largest, std::abs(values[k]));
    }
    if (!is_finite) std::ranges::fill(values, 0.0);
    largest_[line] = is_finite ? largest : 0;
  }
}

void DoubleLines::scale(std::span<const int> shifts) {
  for (std::size_t line = 0; line < count(); ++line) {
    const double factor = std::ldexp(1.0, shifts[line]);
    const bool can_multiply = std::isnormal(factor);  // which is several times as fast
    for (double& value : std::span(values_).subspan(line * depth_, depth_)) {
      value = can_multiply ? value * factor : std::ldexp(value, shifts[line]);
    }
  }
}

void DoubleLines::truncate() {
  for (double& value : values_) value = std::trunc(value);
}

void require_emulable(const Matrix& a, const Matrix& b, const Format& out) {
  if (a.bytes() != 8 || b.bytes() != 8) throw Error("A and B must hold fp64 codes");
  if (a.cols() != b.rows()) {
    throw Error("A has ", a.cols(), " columns and B has ", b.rows(), " rows; they must be equal");
  }
  require_result_format(out);
}

void require_result_format(const Format& out) {
  if (out.is_integer() || !out.has_zero) {
    throw Error("out=", out.name, " is not a floating-point format that has a zero");
  }
}

Code nearest_code(double value, int shift, const Format& out) {
  auto term = decode(fp64_format(), std::bit_cast<Code>(value));
  if (term.has_exponent) term.exponent += shift;
  return project(term, fp64_format().frac_bits, out, Rounding::kNearestEven, Overflow::kSatNone);
}

void restore_special_values(const Matrix& a, const Matrix& b, const Format& out, Matrix& d,
                            const GemmOptions& options) {
  const auto places_in = [](const Matrix& lines) {
    return derived(lines, 0, [&] { return special_places(lines); });
  };
  const auto in_rows = places_in(a);
  const auto in_cols = places_in(b.transposed());
  for (std::size_t row = 0; row < d.rows(); ++row) {
    if (options.progress) options.progress(1);
    for (std::size_t col = 0; col < d.cols(); ++col) {
      double sum = 0;
      for (const auto* places : {&(*in_rows)[row], &(*in_cols)[col]}) {
        for (const std::size_t k : *places) {
          if (std::isnan(sum)) break;
          sum += fp64_at(a, row, k) * fp64_at(b, k, col);
        }
      }
      if (!std::isfinite(sum)) d.set(row, col, nearest_code(sum, 0, out));
    }
  }
}

Heartbeat heartbeat_of(const GemmOptions& options) {
  return [report = options.progress] {
    if (report) report(0);
  };
}

}  // namespace mmalab
