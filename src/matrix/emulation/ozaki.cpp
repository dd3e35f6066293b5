#include "matrix/emulation/ozaki.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "matrix/arrays/keep.h"
#include "matrix/emulation/integer_product.h"
#include "matrix/emulation/ozaki_scaling.h"
#include "matrix/emulation/residues.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

constexpr int kMostFp32Moduli = 13;
constexpr std::uint64_t kLargestResidue = 128;

void require_int8_unit(const Unit& unit) {
  validate(unit);
  for (const Format* format : {&unit.a, &unit.b}) {
    if (format->integer_bits < 8 || !format->is_signed || format->frac_bits > 0) {
      throw Error("Ozaki Scheme II needs a unit for int8, and this one takes ", format->name);
    }
  }
  if (unit.acc.is_integer() && unit.acc.frac_bits > 0) {
    throw Error("Ozaki Scheme II needs an integer accumulator, and ", unit.acc.name,
                " is in fixed point");
  }
}

Matrix residue_matrix(const DoubleLines& integers, int modulus, const Format& format) {
  Matrix matrix(integers.count(), integers.depth(), format);
  std::vector<int> residues(integers.depth());
  for (std::size_t line = 0; line < integers.count(); ++line) {
    symmetric_residues(integers[line], modulus, residues);
    for (std::size_t k = 0; k < residues.size(); ++k) {
      matrix.set(line, k, integer_code(residues[k], format));
    }
  }
  return matrix;
}

// In runs, so that the error stays far below the moduli's range at any length.
double rough_dot(std::span<const double> x, std::span<const double> y) {
  constexpr std::size_t kRun = 1 << 16;
  double sum = 0;
  for (std::size_t first = 0; first < x.size(); first += kRun) {
    const auto run = x.subspan(first, std::min(kRun, x.size() - first));
    sum += std::transform_reduce(run.begin(), run.end(), y.subspan(first).begin(), 0.0);
  }
  return sum;
}

// The rows of A or the columns of B, scaled and cut to integers.
class IntegerLines {
 public:
  IntegerLines(const Matrix& matrix, std::span<const int> shifts)
      : values_(matrix), anchor_(kept_like(matrix, Matrix())) {
    values_.scale(shifts);
    values_.truncate();
    for (std::size_t i = 0; i < values_.count(); ++i) {
      norms_.push_back(std::sqrt(rough_dot(values_[i], values_[i])));
    }
  }

  std::span<const double> operator[](std::size_t line) const { return values_[line]; }
  double norm(std::size_t line) const { return norms_[line]; }
  Matrix residues(int modulus, const Format& format) const {
    const auto make = [&] { return kept_like(anchor_, residue_matrix(values_, modulus, format)); };
    return *derived(anchor_, format, make, modulus);
  }

 private:
  DoubleLines values_;
  Matrix anchor_;  // empty, with the Keep of the residues
  std::vector<double> norms_;
};

// Finds a failed recovery, which the scheme itself cannot. A wrong integer is off by a multiple of
// P, so a sum in fp64 tells; and none is needed where the Cauchy-Schwarz bound is below P / 2.
bool is_wrong(const IntegerLines& rows, const IntegerLines& cols, Element element,
              const Term<Wide>& recovered, double range) {
  const auto [row, col] = element;
  if (rows.norm(row) * cols.norm(col) < range / 2 * (1 - 0x1p-30)) return false;
  const Code rounded =
      project(recovered, 0, fp64_format(), Rounding::kNearestEven, Overflow::kSatNone);
  return std::abs(rough_dot(rows[row], cols[col]) - std::bit_cast<double>(rounded)) > range / 2;
}

}  // namespace

void require_moduli(int moduli, const Format& out) {
  const bool is_narrow = out.frac_bits <= kFp32FracBits;
  const int most = is_narrow ? kMostFp32Moduli : static_cast<int>(kModuli.size());
  if (moduli < 2 || moduli > most) {
    throw Error("a product in ", out.name, " takes 2 to ", most, " moduli, not ", moduli,
                is_narrow && moduli > most ? "; for more, set out=fp64" : "");
  }
}

OzakiResult ozaki_gemm(const Matrix& a, const Matrix& b, const Ozaki& method, const Unit& unit,
                       const Format& out, const GemmOptions& options) {
  const DefaultFloatEnvironment environment;
  require_emulable(a, b, out);
  require_moduli(method.moduli, out);
  require_int8_unit(unit);
  OzakiResult result{Matrix(a.rows(), b.cols(), out)};
  const std::size_t moduli = method.moduli;
  const std::size_t steps = moduli + 2;  // with the scaling and the recovery
  const ResidueSystem system(method.moduli);

  const OzakiShifts shifts = ozaki_shifts(a, b.transposed(), method.scaling, system.operand_bits(),
                                          unit, options_for_step(options, 0, steps));
  const auto integers_of = [](const Matrix& lines, const std::vector<int>& by) {
    return derived(lines, by, [&] { return IntegerLines(lines, by); });
  };
  const auto rows = integers_of(a, shifts.rows);
  const auto cols = integers_of(b.transposed(), shifts.cols);

  std::vector<std::uint8_t> residues(a.rows() * b.cols() * moduli);
  for (std::size_t t = 0; t < moduli; ++t) {
    const auto sums = integer_product(
        unit, rows->residues(kModuli[t], unit.a), cols->residues(kModuli[t], unit.b).transposed(),
        kLargestResidue * kLargestResidue, options_for_step(options, t + 1, steps));
    for (std::size_t i = 0; i < sums.size(); ++i) {
      residues[i * moduli + t] = residue_of(sums[i], kModuli[t]);
    }
  }

  const GemmOptions last_step = options_for_step(options, steps - 1, steps);
  for (std::size_t row = 0; row < a.rows(); ++row) {
    if (last_step.progress) last_step.progress(static_cast<double>(row) / a.rows());
    for (std::size_t col = 0; col < b.cols(); ++col) {
      const Term<Wide> sum =
          system.recover(std::span(residues).subspan((row * b.cols() + col) * moduli, moduli));
      if (is_wrong(*rows, *cols, {row, col}, sum, system.range())) ++result.failures;
      const int frac_bits = shifts.rows[row] + shifts.cols[col];
      result.d.set(row, col,
                   project(sum, frac_bits, out, Rounding::kNearestEven, Overflow::kSatNone));
    }
  }
  restore_special_values(a, b, out, result.d, options);
  return result;
}

}  // namespace mmalab
