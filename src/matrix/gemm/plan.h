// A problem's schedule with every default filled in.
#pragma once

#include "matrix/gemm/program.h"

namespace mmalab {

class KeptStrips;

class GemmPlan : public ScheduleProgram {
 public:
  // Throws Error if the problem makes no sense. The problem outlives the plan.
  explicit GemmPlan(const GemmProblem& given);

  const GemmProblem& problem;
  // Of all arithmetic outside the unit: fp32, fp64, or an integer accumulator's own.
  Format working;
  bool has_factors = false;
  bool is_one_chain = false;  // whose result is the element as it stands
  Code alpha = 0;             // in `working`
  Code beta = 0;
  // Of an operand with a Keep. gemm() sets them.
  std::shared_ptr<KeptStrips> kept_a;
  std::shared_ptr<KeptStrips> kept_b;

  // The fp32 factors of a chain that starts at `k`.
  Code factor_a(std::size_t row, std::size_t k) const;
  Code factor_b(std::size_t col, std::size_t k) const;
  // The NaN that a step outside the unit gives.
  Code nan_in(const Format& format) const;
  // Keys stochastic rounding. Each chain of an element draws its own random bits.
  std::uint64_t position_of(Element element, std::size_t first_k) const;
  // What the unit is given for one chain of one element.
  void load_dot(Element element, DepthRange range, Dot& dot) const;
  // The row of B that product k of a row of A takes, or kZeroProduct.
  std::size_t b_row(std::size_t row, std::size_t k) const;
  Code c_at(Element element) const;
  Code bias_at(Element element) const;
  // Throws Error unless D has that element.
  void require_inside(Element element) const;

 private:
  void check_shapes() const;
  void choose_arithmetic();
  Code factor_at(const Matrix& factors, std::size_t lines, std::size_t line, std::size_t k) const;
};

}  // namespace mmalab
