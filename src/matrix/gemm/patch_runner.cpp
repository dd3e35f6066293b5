#include "matrix/gemm/patch_runner.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "support/counts.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

// Those rows of `matrix`, from column `first` on.
void point_at(Lines& lines, const Matrix& matrix, const std::vector<std::size_t>& rows,
              std::size_t first) {
  lines.stride = matrix.col_stride();
  lines.bytes = matrix.bytes();
  lines.starts.clear();
  const std::byte* start = matrix.data() + static_cast<std::ptrdiff_t>(first) * lines.stride;
  for (const std::size_t row : rows) {
    lines.starts.push_back(start + static_cast<std::ptrdiff_t>(row) * matrix.row_stride());
  }
}

template <std::size_t kBytes>
void copy_walk(const Lines& lines, std::span<const std::size_t> ks, std::size_t run,
               std::byte* to) {
  for (std::size_t i = 0; i < ks.size(); i += run, to += kBytes * lines.starts.size()) {
    if (ks[i] == kZeroProduct) continue;
    const std::ptrdiff_t offset = static_cast<std::ptrdiff_t>(ks[i] / run) * lines.stride;
    for (std::size_t line = 0; line < lines.starts.size(); ++line) {
      std::memcpy(to + line * kBytes, lines.starts[line] + offset, kBytes);
    }
  }
}

// Points whole lines at a copy in the order of `ks`. A code serves `run` values of k.
void rearrange(Lines& lines, std::span<const std::size_t> ks, std::size_t run,
               std::vector<std::byte>& copy) {
  const std::size_t stride = lines.starts.size() * lines.bytes;
  copy.assign(parts_in(ks.size(), run) * stride, std::byte{0});
  if (lines.bytes == 1) copy_walk<1>(lines, ks, run, copy.data());
  if (lines.bytes == 2) copy_walk<2>(lines, ks, run, copy.data());
  if (lines.bytes == 4) copy_walk<4>(lines, ks, run, copy.data());
  if (lines.bytes == 8) copy_walk<8>(lines, ks, run, copy.data());
  lines.stride = static_cast<std::ptrdiff_t>(stride);
  for (std::size_t line = 0; line < lines.starts.size(); ++line) {
    lines.starts[line] = &copy[line * lines.bytes];
  }
}

}  // namespace

Codes PatchRunner::run(const Patch& patch) {
  const DefaultFloatEnvironment environment;
  patch_ = &patch;
  if (plan_.is_one_chain) return chain(plan_.chains.front());
  for (std::span<const Operation> rest = plan_.operations; !rest.empty();) {
    const Operation& operation = rest.front();
    const std::size_t promoted = promoted_chains(rest);
    rest = rest.subspan(std::max<std::size_t>(2 * promoted, 1));
    if (promoted > 0) {
      const DepthRange first = plan_.chains[operation.index];
      const DepthRange last = plan_.chains[operation.index + promoted - 1];
      stack_.push_back(chain({first.first, last.first + last.count - first.first}, first.count));
    } else if (operation.kind == Operation::Kind::kSave) {
      registers_[operation.index] = pop();
    } else {
      stack_.push_back(result_of(operation));
    }
  }
  Codes d = pop();
  cast_codes(plan_, d, plan_.working, problem_.d_format(), problem_.schedule.out_rounding,
             problem_.schedule.out_overflow);
  return d;
}

std::size_t PatchRunner::promoted_chains(std::span<const Operation> operations) const {
  const auto is_promoted = [&](std::size_t at) {
    return at + 1 < operations.size() && operations[at].kind == Operation::Kind::kChain &&
           operations[at + 1].kind == Operation::Kind::kAdd &&
           operations[at + 1].stage == Operation::Stage::kPromote;
  };
  if (!is_promoted(0) || plan_.working.bits() != 32 || !plan_.walk.empty() || problem_.places ||
      !chains_.can_promote(plan_.chains[operations.front().index].count)) {
    return 0;
  }
  std::size_t count = 1;
  while (is_promoted(2 * count)) ++count;
  return count;
}

Codes PatchRunner::result_of(const Operation& operation) {
  using enum Operation::Kind;
  const Schedule& schedule = problem_.schedule;
  switch (operation.kind) {
    case kChain:
      return in_working(chain(plan_.chains[operation.index]), problem_.unit.acc);
    case kZero:
      return Codes(patch_->size());
    case kC:
      return in_working(of_elements(&GemmPlan::c_at), problem_.unit.c_format());
    case kBias:
      return in_working(of_elements(&GemmPlan::bias_at), fp64_format());
    case kAlpha:
    case kBeta:
      return Codes(patch_->size(), operation.kind == kAlpha ? plan_.alpha : plan_.beta);
    case kFactorA:
    case kFactorB:
      return factors(operation.kind == kFactorB, operation.index);
    case kCopy:
      return registers_[operation.index];
    case kTake:
      return std::move(registers_[operation.index]);
    case kRound:
      return stored(pop(), plan_.formats[operation.index], Rounding::kNearestEven,
                    Overflow::kSatNone);
    case kRoundAsD:
      return stored(pop(), problem_.d_format(), schedule.out_rounding, schedule.out_overflow);
    default:
      break;
  }
  Codes result = pop();
  const Codes other = pop();
  if (operation.kind == kAdd) add_to(plan_, result, other);
  if (operation.kind == kMultiply) multiply_by(plan_, result, other);
  if (operation.kind == kFma) add_product_to(plan_, result, pop(), other);
  return result;
}

Codes PatchRunner::chain(DepthRange range, std::size_t promote) {
  const Patch& patch = *patch_;
  batch_.paired = patch.paired;
  batch_.depth = range.count;
  batch_.promote = promote;
  const auto ks = plan_.walk.empty() ? std::span<const std::size_t>()
                                     : std::span(plan_.walk).subspan(range.first, range.count);
  const std::size_t first = plan_.k_at(range.first);
  const bool is_in_order =
      first != kZeroProduct && std::ranges::adjacent_find(ks, [](std::size_t k, std::size_t next) {
                                 return next != k + 1;
                               }) == ks.end();
  auto copy = copies_.begin();
  const auto load = [&](Lines& lines, const Matrix& matrix, const auto& rows, std::size_t run) {
    point_at(lines, matrix, rows, is_in_order ? first / run : 0);
    if (!is_in_order) rearrange(lines, ks, run, *copy++);
  };
  const bool can_keep = is_in_order && !patch.paired && !problem_.places;
  batch_.a.kept = can_keep ? plan_.kept_a.get() : nullptr;
  batch_.b.kept = can_keep ? plan_.kept_b.get() : nullptr;
  load(batch_.a.codes, problem_.a, patch.rows, 1);
  if (problem_.places) {
    select_b(range, *copy++);
  } else {
    load(batch_.b.codes, problem_.b.transposed(), patch.cols, 1);
  }
  if (problem_.unit.scale && problem_.scale_a) {
    load(batch_.a.scales, *problem_.scale_a, patch.rows, problem_.unit.scale->lanes);
  }
  if (problem_.unit.scale && problem_.scale_b) {
    load(batch_.b.scales, problem_.scale_b->transposed(), patch.cols, problem_.unit.scale->lanes);
  }
  if (chains_.needs_positions()) {
    batch_.positions.resize(patch.size());
    patch.for_each([&](std::size_t index, std::size_t i, std::size_t j) {
      batch_.positions[index] = plan_.position_of({patch.rows[i], patch.cols[j]}, range.first);
    });
  }
  const bool has_c = plan_.c_entry == CEntry::kUnit && range.first == plan_.c_place;
  Codes sums = promote > 0 ? pop() : has_c ? of_elements(&GemmPlan::c_at) : Codes(patch.size());
  chains_.run(batch_, sums, tick_);
  return sums;
}

void PatchRunner::select_b(DepthRange range, std::vector<std::byte>& copy) {
  const Patch& patch = *patch_;
  const int bytes = problem_.b.bytes();
  const std::size_t lines = patch.cols.size();
  copy.assign(range.count * lines * bytes, std::byte{0});
  Matrix selected = Matrix::view(copy.data(), bytes, range.count, lines,
                                 static_cast<std::ptrdiff_t>(lines * bytes), bytes);
  for (std::size_t i = 0; i < range.count; ++i) {
    std::size_t row = 0;
    for (std::size_t line = 0; line < lines; ++line) {
      if (line == 0 || patch.paired)
        row = plan_.b_row(patch.rows[line], plan_.k_at(range.first + i));
      if (row != kZeroProduct) selected.set(i, line, problem_.b.at(row, patch.cols[line]));
    }
  }
  batch_.b.codes = {{}, selected.row_stride(), bytes};
  for (std::size_t line = 0; line < lines; ++line)
    batch_.b.codes.starts.push_back(&copy[line * bytes]);
}

Codes PatchRunner::factors(bool of_b, std::size_t k) const {
  Codes of_lines;
  for (const std::size_t line : of_b ? patch_->cols : patch_->rows) {
    of_lines.push_back(of_b ? plan_.factor_b(line, k) : plan_.factor_a(line, k));
  }
  cast_codes(plan_, of_lines, fp32_format(), plan_.working);
  Codes codes(patch_->size());
  patch_->for_each([&](std::size_t index, std::size_t i, std::size_t j) {
    codes[index] = of_lines[of_b ? j : i];
  });
  return codes;
}

Codes PatchRunner::of_elements(Code (GemmPlan::*code_at)(Element) const) const {
  Codes codes(patch_->size());
  patch_->for_each([&](std::size_t index, std::size_t i, std::size_t j) {
    codes[index] = (plan_.*code_at)({patch_->rows[i], patch_->cols[j]});
  });
  return codes;
}

Codes PatchRunner::in_working(Codes codes, const Format& format) const {
  cast_codes(plan_, codes, format, plan_.working);
  return codes;
}

Codes PatchRunner::stored(Codes sum, const Format& format, Rounding mode, Overflow overflow) const {
  cast_codes(plan_, sum, plan_.working, format, mode, overflow);
  return in_working(std::move(sum), format);
}

Codes PatchRunner::pop() {
  Codes top = std::move(stack_.back());
  stack_.pop_back();
  return top;
}

}  // namespace mmalab
