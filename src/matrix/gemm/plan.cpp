#include "matrix/gemm/plan.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "model/blocks/convert.h"
#include "model/blocks/holds.h"
#include "support/float_environment.h"
#include "support/random.h"

namespace mmalab {
namespace {

constexpr Code kFp32One = 0x3f800000;
constexpr std::size_t kMostChains = std::size_t{1} << 24;

std::size_t runs_in(std::size_t total, std::size_t run) {
  return total / run + (total % run != 0 ? 1 : 0);
}

std::string dimensions_text(const Matrix& matrix) {
  return concat(matrix.rows(), " x ", matrix.cols());
}

void require_matrix(const char* name, const Matrix& matrix, std::size_t rows, std::size_t cols,
                    const Format& format) {
  if (matrix.rows() != rows || matrix.cols() != cols) {
    throw Error(name, " is ", dimensions_text(matrix), ", and must be ", rows, " x ", cols);
  }
  if (matrix.bytes() < code_bytes(format) && rows != 0 && cols != 0) {
    throw Error(name, " has codes of ", 8 * matrix.bytes(), " bits, too few for ", format.name);
  }
}

// `factors` has a row for one or more of the operand's `lines`, which are A's rows or B's columns.
void require_factors(const char* name, const char* line_name, const Matrix& factors,
                     std::size_t lines, std::size_t depth, std::size_t block) {
  if (factors.bytes() != 4) throw Error(name, " must be fp32");
  if (factors.rows() != 1 && factors.rows() != lines && factors.rows() != runs_in(lines, block)) {
    throw Error(name, " has ", factors.rows(), " values along ", line_name, " = ", lines,
                "; it needs 1, one for each, or one per factor_block = ", block);
  }
  if (factors.cols() != 1 && factors.cols() != runs_in(depth, block)) {
    throw Error(name, " has ", factors.cols(), " values along K = ", depth,
                "; it needs 1, or one per factor_block = ", block);
  }
}

Code coefficient(const char* name, double value, const Format& working) {
  if (working.is_integer()) {
    if (value != std::trunc(value) || std::abs(value) >= 0x1p63) {
      throw Error(name, " must be an integer while D is ", working.name, "; or set out=fp32");
    }
    return low_bits(static_cast<Code>(static_cast<std::int64_t>(value)), working.bits());
  }
  const Code code = convert(std::bit_cast<Code>(value), format_named("fp64"), working);
  if (!decode(working, code).is_finite()) throw Error(name, " is not finite in ", working.name);
  return code;
}

}  // namespace

GemmPlan::GemmPlan(const GemmProblem& given) : problem(given) {
  const DefaultFloatEnvironment environment;
  validate(problem.unit);
  const Schedule& schedule = problem.schedule;
  if (schedule.split_k == 0 || schedule.factor_block == 0 || schedule.promote == 0U ||
      schedule.split_align == 0U) {
    throw Error("promote, factor_block, split_k and split_align must be at least 1");
  }
  check_shapes();
  has_factors = problem.factor_a || problem.factor_b;
  promotes = schedule.promote || has_factors;
  cut_depth();

  if (problem.c && schedule.beta != 0) {
    const bool is_unscaled = schedule.alpha == 1 && schedule.beta == 1;
    if (schedule.c_order == COrder::kFirst && !is_unscaled) {
      throw Error("c_order=first puts c into the sum, so alpha and beta must be 1");
    }
    const bool is_first = schedule.c_order != COrder::kLast && is_unscaled && !splits.empty();
    c_entry = !is_first ? CEntry::kEpilogue : promotes ? CEntry::kPromotedSum : CEntry::kUnit;
  }
  has_epilogue = c_entry == CEntry::kEpilogue || schedule.alpha != 1;
  is_one_chain = splits.size() == 1 && schedule.split_k == 1 && !promotes && !has_epilogue &&
                 problem.d_format() == problem.unit.acc &&
                 schedule.out_overflow == Schedule().out_overflow;
  choose_arithmetic();
}

void GemmPlan::check_shapes() const {
  const Unit& unit = problem.unit;
  const std::size_t rows = problem.a.rows();
  const std::size_t depth = problem.a.cols();
  const std::size_t cols = problem.b.cols();
  if (problem.b.rows() != depth) {
    throw Error("A is ", dimensions_text(problem.a), " and B is ", dimensions_text(problem.b),
                ": A needs as many columns as B has rows");
  }
  require_matrix("A", problem.a, rows, depth, unit.a);
  require_matrix("B", problem.b, depth, cols, unit.b);
  if (problem.c) require_matrix("C", *problem.c, rows, cols, unit.c_format());
  if (unit.scale) {
    if (!problem.scale_a || !problem.scale_b) {
      throw Error("the unit needs block scales for A and for B");
    }
    const std::size_t scales = runs_in(depth, unit.scale->lanes);
    require_matrix("scale_a", *problem.scale_a, rows, scales, unit.scale->format);
    require_matrix("scale_b", *problem.scale_b, scales, cols, unit.scale->format);
  } else if (problem.scale_a || problem.scale_b) {
    throw Error("block scales were given, and the unit has none");
  }
  const std::size_t block = problem.schedule.factor_block;
  if (problem.factor_a) require_factors("factor_a", "M", *problem.factor_a, rows, depth, block);
  if (problem.factor_b) {
    require_factors("factor_b", "N", problem.factor_b->transposed(), cols, depth, block);
  }
}

void GemmPlan::choose_arithmetic() {
  const Unit& unit = problem.unit;
  const Schedule& schedule = problem.schedule;
  const Format& out = problem.d_format();
  if (schedule.split_k == 1 && (schedule.partial || schedule.reduce)) {
    throw Error("partial and reduce are formats of split-K, and need split_k > 1");
  }
  if (is_stochastic(schedule.out_rounding)) throw Error("out_rounding cannot be stochastic");
  if (out.is_integer()) {
    if (out != unit.acc) {
      throw Error("out=", out.name, " is an integer format, and not the accumulator's");
    }
    if (has_factors || schedule.partial || schedule.reduce) {
      throw Error("fp32 factors, partial and reduce need a floating-point D; set out=fp32");
    }
    working = out;
  } else {
    for (const auto& format : {schedule.partial, schedule.reduce, schedule.out}) {
      if (format && (format->is_integer() || !format->has_zero)) {
        throw Error("a sum cannot be stored in ", format->name,
                    ": it needs a floating-point format that has a zero");
      }
    }
    const auto holds_sums = [&](const Format& wide) {
      // An integer is rounded on its way in, as in a library's kernel.
      const auto fits = [&](const Format& sum) {
        return sum.is_integer() || holds_values_of(wide, sum);
      };
      return fits(unit.acc) && fits(unit.c_format()) && fits(schedule.partial.value_or(wide)) &&
             fits(schedule.reduce.value_or(wide));
    };
    working = format_named("fp32");
    if (!holds_sums(working)) working = format_named("fp64");
    if (!holds_sums(working) && !is_one_chain) {
      throw Error("a schedule computes in fp32 or fp64, and neither holds every value of the ",
                  "formats acc, c, partial and reduce");
    }
  }
  alpha = coefficient("alpha", schedule.alpha, working);
  beta = coefficient("beta", schedule.beta, working);
}

void GemmPlan::cut_depth() {
  const Unit& unit = problem.unit;
  const Schedule& schedule = problem.schedule;
  const std::size_t depth = problem.a.cols();
  const std::size_t scale_lanes = unit.scale ? unit.scale->lanes : 1;

  std::optional<std::size_t> interval = schedule.promote;
  const bool factors_vary = (problem.factor_a && problem.factor_a->cols() > 1) ||
                            (problem.factor_b && problem.factor_b->rows() > 1);
  if (factors_vary) {
    interval = interval.value_or(schedule.factor_block);
    if (schedule.factor_block % *interval != 0) {
      throw Error("promote=", *interval, " must divide factor_block=", schedule.factor_block,
                  ", since factors are applied at promotion");
    }
  }
  if (interval && *interval % scale_lanes != 0) {
    throw Error("promotion after ", *interval, " products would cut a block scale's ", scale_lanes,
                " lanes in two");
  }

  const std::size_t needed = factors_vary ? interval.value_or(1) : scale_lanes;
  const std::size_t block = unit.k.value_or(unit.n_fma);
  const std::size_t align =
      schedule.split_align.value_or(interval.value_or(std::lcm(block, scale_lanes)));
  if (align % needed != 0) {
    throw Error("split_align=", align, " must be a multiple of ", needed,
                ", so that no split starts in the middle of a scale");
  }
  const std::size_t length = runs_in(runs_in(depth, schedule.split_k), align) * align;
  const std::size_t chain = std::min(interval.value_or(length), length);
  if (depth > 0 && depth / chain > kMostChains) {
    throw Error("the schedule cuts K into more than ", kMostChains, " chains");
  }
  for (std::size_t first = 0; first < depth; first += length) {
    const std::size_t end = std::min(first + length, depth);
    auto& chains = splits.emplace_back();
    for (std::size_t k = first; k < end; k += chain)
      chains.push_back({k, std::min(chain, end - k)});
  }
}

Code GemmPlan::factor_at(const Matrix& factors, std::size_t lines, std::size_t line,
                         std::size_t k) const {
  const std::size_t block = problem.schedule.factor_block;
  const std::size_t row = factors.rows() == lines ? line : factors.rows() == 1 ? 0 : line / block;
  return factors.at(row, factors.cols() == 1 ? 0 : k / block);
}

Code GemmPlan::factor_a(std::size_t row, std::size_t k) const {
  return problem.factor_a ? factor_at(*problem.factor_a, problem.a.rows(), row, k) : kFp32One;
}

Code GemmPlan::factor_b(std::size_t col, std::size_t k) const {
  if (!problem.factor_b) return kFp32One;
  return factor_at(problem.factor_b->transposed(), problem.b.cols(), col, k);
}

Code GemmPlan::nan_in(const Format& format) const {
  if (format == problem.unit.acc) return problem.unit.nan();
  if (problem.unit.nan_style == NanStyle::kCode) return format.default_nan();
  return Unit{.acc = format, .nan_style = problem.unit.nan_style}.nan();
}

Code GemmPlan::c_at(Element element) const {
  if (!problem.c) return 0;
  return low_bits(problem.c->at(element.row, element.col), problem.unit.c_format().bits());
}

void GemmPlan::require_inside(Element element) const {
  if (element.row < problem.a.rows() && element.col < problem.b.cols()) return;
  throw Error("D is ", problem.a.rows(), " x ", problem.b.cols(), ", and has no element (",
              element.row, ", ", element.col, ")");
}

void GemmPlan::load_dot(Element element, DepthRange range, Dot& dot) const {
  const Unit& unit = problem.unit;
  const auto load = [&](const Matrix& a, const Matrix& b, const Format& a_format,
                        const Format& b_format, DepthRange part, auto& to_a, auto& to_b) {
    to_a.resize(part.count);
    to_b.resize(part.count);
    const Code a_mask = low_bits(~Code{0}, a_format.bits());
    const Code b_mask = low_bits(~Code{0}, b_format.bits());
    for (std::size_t i = 0; i < part.count; ++i) {
      to_a[i] = a.at(element.row, part.first + i) & a_mask;
      to_b[i] = b.at(part.first + i, element.col) & b_mask;
    }
  };
  load(problem.a, problem.b, unit.a, unit.b, range, dot.a, dot.b);
  if (unit.scale && problem.scale_a && problem.scale_b) {
    const std::size_t lanes = unit.scale->lanes;
    load(*problem.scale_a, *problem.scale_b, unit.scale->format, unit.scale->format,
         {range.first / lanes, runs_in(range.count, lanes)}, dot.scale_a, dot.scale_b);
  }
  dot.c = c_entry == CEntry::kUnit && range.first == 0 ? c_at(element) : 0;
  dot.position = position_of(element, range.first);
}

std::uint64_t GemmPlan::position_of(Element element, std::size_t first_k) const {
  const std::uint64_t position =
      problem.first_position + element.row * problem.b.cols() + element.col;
  return first_k == 0 ? position : random_at(position, first_k);
}

void validate(const GemmProblem& problem) {
  const GemmPlan plan(problem);
}

}  // namespace mmalab
