#include "gemm/gemm.h"

#include "gemm/plan.h"

namespace mmalab {

Matrix gemm(const GemmProblem& problem, const GemmOptions& options) {
  validate(problem);
  Matrix d(problem.a.rows(), problem.b.cols(), problem.d_format());
  for (std::size_t row = 0; row < d.rows(); ++row) {
    if (options.progress) options.progress(static_cast<double>(row) / d.rows());
    for (std::size_t col = 0; col < d.cols(); ++col) {
      d.set(row, col, trace_element(problem, {row, col}).back().result);
    }
  }
  return d;
}

std::vector<Code> gemm_elements(const GemmProblem& problem, std::span<const Element> elements,
                                const GemmOptions& options) {
  validate(problem);
  std::vector<Code> d;
  for (const Element element : elements) {
    if (options.progress) options.progress(static_cast<double>(d.size()) / elements.size());
    d.push_back(trace_element(problem, element).back().result);
  }
  return d;
}

}  // namespace mmalab
