// Runs a schedule on many elements at once. trace.cpp is its definition, for one.
#pragma once

#include <array>

#include "fast/chain_runner.h"
#include "matrix/gemm/working_arithmetic.h"

namespace mmalab {

// Some elements of D: rows[i] with cols[i] if paired, and otherwise each row with every column.
// If A is sparse, each of its rows meets its own part of B, so only a paired patch has several.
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
  Codes result_of(const Operation& operation);
  // How many chains `operations` start with that `fast` can itself add to the top of the stack.
  std::size_t promoted_chains(std::span<const Operation> operations) const;
  // With `promote`, it pops the sums that chains of that length are added to.
  Codes chain(DepthRange range, std::size_t promote = 0);
  void select_b(DepthRange range, std::vector<std::byte>& copy);
  Codes factors(bool of_b, std::size_t k) const;
  Codes of_elements(Code (GemmPlan::*code_at)(Element) const) const;
  Codes in_working(Codes codes, const Format& format) const;
  Codes stored(Codes sum, const Format& format, Rounding mode, Overflow overflow) const;
  Codes pop();

  const GemmPlan& plan_;
  const GemmProblem& problem_;
  ChainRunner chains_;
  ChainRunner::Tick tick_;
  const Patch* patch_ = nullptr;
  ChainBatch batch_;
  std::array<std::vector<std::byte>, 4> copies_;  // of the operands of a chain that is out of order
  std::vector<Codes> stack_;
  std::array<Codes, kProgramRegisters> registers_;
};

}  // namespace mmalab
