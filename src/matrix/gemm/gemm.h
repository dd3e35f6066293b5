// Whole matrix products, with the bits that a unit and a kernel's schedule give.
#pragma once

#include <functional>

#include "matrix/arrays/matrix.h"
#include "matrix/gemm/schedule.h"
#include "model/engine/engine.h"

namespace mmalab {

// D = alpha * A B + beta * C. Any of M, N and K may be 0.
struct GemmProblem {
  Unit unit;
  Schedule schedule;
  Matrix a;                 // M x K, in unit.a
  Matrix b;                 // K x N, in unit.b
  std::optional<Matrix> c;  // M x N, in unit.c_format(); not read if beta is 0

  // The unit's block scales: M x S and S x N, where S = ceil(K / unit.scale->lanes).
  std::optional<Matrix> scale_a;
  std::optional<Matrix> scale_b;
  // The kernel's fp32 scales, which it applies at promotion; one that is missing is 1. Along K
  // there is one, or one per schedule.factor_block. Along M or N there is one, one per
  // factor_block, or one for each row or column. They are laid out as A and B are.
  std::optional<Matrix> factor_a;
  std::optional<Matrix> factor_b;

  // Stochastic rounding sees element (i, j) at first_position + i * N + j. For a batch, give
  // product number n the first position n * M * N.
  std::uint64_t first_position = 0;

  std::optional<Matrix> bias;  // M x N, in fp64; the epilogue adds it
  // For a sparse instruction: A holds its stored codes alone, and this, shaped as A, the row of B
  // that each meets. Rows beyond B's are zeros. Scales and the schedule count the stored products.
  std::optional<Matrix> places;

  const Format& d_format() const { return schedule.out ? *schedule.out : unit.acc; }
};

struct GemmOptions {
  int threads = 0;  // 0: one for each core that this process may use
  // Gets the fraction done, on the calling thread, about ten times a second. If it throws, the work
  // stops and the exception reaches the caller.
  std::function<void(double)> progress;
};

// The options for `count` of `steps` equal steps, whose progress is reported as the whole's.
GemmOptions options_for_step(const GemmOptions& whole, std::size_t step, std::size_t steps,
                             std::size_t count = 1);

struct Element {
  std::size_t row = 0;
  std::size_t col = 0;

  bool operator==(const Element&) const = default;
};

// Throws Error if the shapes, the unit and the schedule do not go together. It reads no codes. The
// functions below call it; they ignore any bits of a code beyond its format's.
void validate(const GemmProblem& problem);

// D, row-major, in problem.d_format().
Matrix gemm(const GemmProblem& problem, const GemmOptions& options = {});

// Those elements of D alone. Each costs some tens of times what it does in gemm().
std::vector<Code> gemm_elements(const GemmProblem& problem, std::span<const Element> elements,
                                const GemmOptions& options = {});

// One step on the way to an element.
struct ScheduleStep {
  std::string name;        // chain, read, promote, store, reduce, epilogue or cast
  std::string text;        // what it does, such as "k = 0..127 on the unit"
  std::optional<Dot> dot;  // of a chain: what the unit is given
  Format format;
  Code result = 0;
  std::size_t chain = 0;  // a chain's number, which counts through the splits in the order of K
};

// Every step of one element, computed by `ref`. The last one's result is the element. With the
// default schedule and K > 0 there is one step, whose `dot` is the whole dot product.
std::vector<ScheduleStep> trace_element(const GemmProblem& problem, Element element);

}  // namespace mmalab
