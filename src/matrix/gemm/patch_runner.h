// Runs a schedule on many elements at once. trace.cpp is its definition, for one.
#pragma once

#include "fast/chain_runner.h"
#include "matrix/gemm/working_arithmetic.h"

namespace mmalab {

// Some elements of D: rows[i] with cols[i] if paired, and otherwise each row with every column.
struct Patch {
  std::vector<std::size_t> rows;
  std::vector<std::size_t> cols;
  bool paired = false;

  std::size_t size() const { return paired ? rows.size() : rows.size() * cols.size(); }

  // Calls visit(index in the patch, index in rows, index in cols) in order.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t i = 0, index = 0; i < rows.size(); ++i) {
      for (std::size_t j = paired ? i : 0; j < (paired ? i + 1 : cols.size()); ++j) {
        visit(index++, i, j);
      }
    }
  }
};

// Serves one thread.
class PatchRunner {
 public:
  // The plans outlive the runner.
  PatchRunner(const GemmPlan& plan, const UnitPlan& unit, ChainRunner::Tick tick)
      : plan_(plan), problem_(plan.problem), chains_(unit), tick_(std::move(tick)) {}

  Codes run(const Patch& patch);

 private:
  Codes chain(DepthRange range);
  Codes split_sum(std::size_t split);
  Codes factors(std::size_t k) const;
  Codes sum_in_order();
  Codes sum_as_tree(std::size_t first, std::size_t count);
  Codes epilogue(Codes sum) const;
  void store_as(const std::optional<Format>& format, Codes& sum) const;
  Codes c_codes() const;
  Codes working_c() const;

  const GemmPlan& plan_;
  const GemmProblem& problem_;
  ChainRunner chains_;
  ChainRunner::Tick tick_;
  const Patch* patch_ = nullptr;
  ChainBatch batch_;
};

}  // namespace mmalab
