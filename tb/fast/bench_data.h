// Seeded operands for the benchmark.
#pragma once

#include "matrix/gemm/gemm.h"

namespace mmalab {

enum class Data {
  kNormal,      // N(0, 1), or N(0, 32^2) for integers; block scales from 1/2 to 2
  kHalfZero,    // and half of them zero
  kWholeRange,  // every finite code is as likely as any other
};

std::vector<float> normal_floats(std::size_t count, std::uint64_t seed);
GemmProblem bench_problem(const Unit& unit, Data data, std::size_t rows, std::size_t depth,
                          std::size_t cols);

}  // namespace mmalab
