#include "matrix/gemm/patch_runner.h"

#include <bit>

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

}  // namespace

Codes PatchRunner::run(const Patch& patch) {
  const DefaultFloatEnvironment environment;
  patch_ = &patch;
  if (plan_.is_one_chain) return chain(plan_.splits.front().front());
  const Schedule& schedule = problem_.schedule;
  const bool is_tree = schedule.split_order == SplitOrder::kTree && plan_.splits.size() > 1;
  Codes d = epilogue(plan_.splits.empty() ? Codes(patch.size())
                     : is_tree            ? sum_as_tree(0, plan_.splits.size())
                                          : sum_in_order());
  cast_codes(plan_, d, plan_.working, problem_.d_format(), schedule.out_rounding,
             schedule.out_overflow);
  return d;
}

Codes PatchRunner::chain(DepthRange range) {
  const Patch& patch = *patch_;
  batch_.paired = patch.paired;
  batch_.depth = range.count;
  point_at(batch_.a.codes, problem_.a, patch.rows, range.first);
  point_at(batch_.b.codes, problem_.b.transposed(), patch.cols, range.first);
  if (problem_.unit.scale && problem_.scale_a && problem_.scale_b) {
    const std::size_t first = range.first / problem_.unit.scale->lanes;
    point_at(batch_.a.scales, *problem_.scale_a, patch.rows, first);
    point_at(batch_.b.scales, problem_.scale_b->transposed(), patch.cols, first);
  }
  if (chains_.needs_positions()) {
    batch_.positions.resize(patch.size());
    patch.for_each([&](std::size_t index, std::size_t i, std::size_t j) {
      batch_.positions[index] = plan_.position_of({patch.rows[i], patch.cols[j]}, range.first);
    });
  }
  Codes sums = plan_.c_entry == CEntry::kUnit && range.first == 0 ? c_codes() : Codes(patch.size());
  chains_.run(batch_, sums, tick_);
  return sums;
}

Codes PatchRunner::split_sum(std::size_t split) {
  Codes sum;
  if (plan_.promotes) {
    sum = plan_.c_entry == CEntry::kPromotedSum && split == 0 ? working_c() : Codes(patch_->size());
  }
  for (const DepthRange range : plan_.splits[split]) {
    Codes part = chain(range);
    cast_codes(plan_, part, problem_.unit.acc, plan_.working);
    if (plan_.has_factors) {
      add_product_to(plan_, sum, factors(range.first), part);
    } else if (plan_.promotes) {
      add_to(plan_, sum, part);
    } else {
      sum = std::move(part);
    }
  }
  store_as(problem_.schedule.partial, sum);
  return sum;
}

Codes PatchRunner::factors(std::size_t k) const {
  Codes of_rows;
  Codes of_cols;
  for (const std::size_t row : patch_->rows) of_rows.push_back(plan_.factor_a(row, k));
  for (const std::size_t col : patch_->cols) of_cols.push_back(plan_.factor_b(col, k));
  const Format fp32 = format_named("fp32");
  cast_codes(plan_, of_rows, fp32, plan_.working);
  cast_codes(plan_, of_cols, fp32, plan_.working);
  Codes product(patch_->size());
  Codes other(patch_->size());
  patch_->for_each([&](std::size_t index, std::size_t i, std::size_t j) {
    product[index] = of_rows[i];
    other[index] = of_cols[j];
  });
  multiply_by(plan_, product, other);
  return product;
}

Codes PatchRunner::sum_in_order() {
  const std::size_t count = plan_.splits.size();
  const bool descends = problem_.schedule.split_order == SplitOrder::kDescending;
  Codes sum;
  for (std::size_t i = 0; i < count; ++i) {
    Codes part = split_sum(descends ? count - 1 - i : i);
    if (i > 0) add_to(plan_, part, sum);
    sum = std::move(part);
    store_as(problem_.schedule.reduce, sum);
  }
  return sum;
}

// Pairing neighbours level by level leaves a full tree on the left.
Codes PatchRunner::sum_as_tree(std::size_t first, std::size_t count) {
  if (count == 1) return split_sum(first);
  const std::size_t left = std::bit_floor(count - 1);
  Codes sum = sum_as_tree(first, left);
  add_to(plan_, sum, sum_as_tree(first + left, count - left));
  store_as(problem_.schedule.reduce, sum);
  return sum;
}

Codes PatchRunner::epilogue(Codes sum) const {
  if (!plan_.has_epilogue) return sum;
  const Codes alpha(sum.size(), plan_.alpha);
  if (plan_.c_entry != CEntry::kEpilogue) {
    multiply_by(plan_, sum, alpha);
    return sum;
  }
  Codes d = working_c();
  multiply_by(plan_, d, Codes(d.size(), plan_.beta));
  if (problem_.schedule.epilogue == Epilogue::kFma) {
    add_product_to(plan_, d, alpha, sum);
  } else {
    multiply_by(plan_, sum, alpha);
    add_to(plan_, d, sum);
  }
  return d;
}

void PatchRunner::store_as(const std::optional<Format>& format, Codes& sum) const {
  if (!format) return;
  cast_codes(plan_, sum, plan_.working, *format);
  cast_codes(plan_, sum, *format, plan_.working);
}

Codes PatchRunner::c_codes() const {
  Codes c(patch_->size());
  patch_->for_each([&](std::size_t index, std::size_t i, std::size_t j) {
    c[index] = plan_.c_at({patch_->rows[i], patch_->cols[j]});
  });
  return c;
}

Codes PatchRunner::working_c() const {
  Codes c = c_codes();
  cast_codes(plan_, c, problem_.unit.c_format(), plan_.working);
  return c;
}

}  // namespace mmalab
