// Seeded matrices that are hard for a unit, and what `ref` makes of them.
#pragma once

#include "fast/chain_runner.h"
#include "matrix/gemm/gemm.h"

namespace mmalab {

enum class MatrixKind {
  kModerate,  // near 1, with zeros, ties and short significands
  kSpread,    // terms on both sides of the window's edge
  kCarry,     // the largest significands, with one sign and one exponent
  kCancel,    // pairs of products that cancel, or nearly
  kTiny,      // sums near the bottom of the accumulator's range
  kHuge,      // and near its top
  kAnywhere,  // each operand, and c, around an exponent of its own
  kWholeRange,
  kSpecial,  // moderate, with a few infinities, NaNs and ends of ranges
};
inline constexpr int kMatrixKinds = 9;

struct Shape {
  std::size_t rows = 0;
  std::size_t depth = 0;
  std::size_t cols = 0;
};

// With C and with the unit's scales, on the default schedule.
GemmProblem hard_problem(const Unit& unit, MatrixKind kind, Shape shape, std::uint64_t seed);
// Finite values from 2^-3 to 2^3, where the format has them.
Matrix moderate_matrix(std::size_t rows, std::size_t cols, const Format& format,
                       std::uint64_t seed);

// Each element as one dot product on `ref`. It ignores the schedule.
Matrix product_on_ref(const GemmProblem& problem);
// Each element from trace_element().
Matrix product_by_trace(const GemmProblem& problem);
// Each element from gemm_elements().
Matrix product_by_elements(const GemmProblem& problem);
// Empty if the codes are equal.
std::string first_difference(const Matrix& expected, const Matrix& actual);

// The problem's operands, where they lie.
ChainBatch batch_of(const GemmProblem& problem);
// The tiers that the default schedule uses for a problem, on the target in use.
TierCounts tiers_used(const GemmProblem& problem);
// Runs each dot product as a 1 x K x 1 matrix product. That is the way to the fp32 kernel, and no
// neighbour in the tile can send the dot product to a slower tier.
std::unique_ptr<Engine> make_matrix_engine(const Unit& unit);

}  // namespace mmalab
