// What only a C++ caller can reach. The Python tests beside this check the arithmetic.
#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <random>

#include "matrix/emulation/double_lines.h"
#include "matrix/emulation/multiword.h"
#include "matrix/emulation/ozaki.h"
#include "matrix/emulation/residues.h"
#include "tb/common/test_units.h"

namespace mmalab {
namespace {

Matrix normal_matrix(std::size_t rows, std::size_t cols) {
  std::mt19937_64 engine(rows);
  std::normal_distribution<double> normal;
  Matrix matrix(rows, cols, fp64_format());
  for (std::size_t i = 0; i < rows * cols; ++i) {
    matrix.set(i / cols, i % cols, std::bit_cast<Code>(normal(engine)));
  }
  return matrix;
}

class Emulation : public testing::TestWithParam<bool> {
 protected:
  Matrix multiply(const GemmOptions& options = {}) const {
    if (GetParam()) {
      return ozaki_gemm(a_, b_, {}, builtin_unit("h100", "int8", "int32"), fp64_format(), options)
          .d;
    }
    return multiword_gemm(a_, b_, {.words = 3}, builtin_unit("h100", "bf16", "fp32"), {}, options);
  }

  Matrix a_ = normal_matrix(64, 500);
  Matrix b_ = normal_matrix(500, 64);
};

TEST_P(Emulation, ThreadsDoNotChangeTheBits) {
  EXPECT_EQ(multiply({.threads = 1}), multiply({.threads = 3}));
}

TEST_P(Emulation, TheCallersRoundingModeIsIgnoredAndKept) {
  const Matrix expected = multiply();
  std::fesetround(FE_UPWARD);
  const Matrix d = multiply();
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_EQ(d, expected);
}

TEST_P(Emulation, ProgressRisesFromZeroToOne) {
  std::vector<double> reports;
  multiply({.progress = [&](double done) { reports.push_back(done); }});
  ASSERT_FALSE(reports.empty());
  EXPECT_EQ(reports.front(), 0);
  EXPECT_EQ(reports.back(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(reports));
}

TEST_P(Emulation, OperandsMustBeFp64AndFitTogether) {
  b_ = normal_matrix(499, 2);
  EXPECT_THROW(multiply(), Error);
  b_ = Matrix(500, 2, format_named("fp32"));
  EXPECT_THROW(multiply(), Error);
}

INSTANTIATE_TEST_SUITE_P(Methods, Emulation, testing::Bool(),
                         [](const auto& test) { return test.param ? "Ozaki" : "Multiword"; });

TEST(Residues, OperandBitsAreThoseOfGemmul8) {
  EXPECT_EQ(ResidueSystem(8).operand_bits(), 0x1.f49a02p+4);
  EXPECT_EQ(ResidueSystem(14).operand_bits(), 0x1.b4a4fep+5);
}

TEST(Residues, TheyFitInt8AndAreCongruentBeyond64Bits) {
  const std::vector<double> integers{0, 127, 128, -128, -129, 0x1.fffffffffffffp89, -0x1.23p70};
  std::vector<int> residues(integers.size());
  for (const int modulus : kModuli) {
    symmetric_residues(integers, modulus, residues);
    for (std::size_t k = 0; k < integers.size(); ++k) {
      EXPECT_EQ(residues[k], static_cast<std::int8_t>(residues[k]));
      EXPECT_EQ(std::fmod(std::fmod(integers[k], modulus) - residues[k], modulus), 0);
    }
  }
}

}  // namespace
}  // namespace mmalab
