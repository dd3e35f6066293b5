#include "matrix/gemm/plan.h"

#include <bit>
#include <cmath>
#include <tuple>

#include "model/blocks/convert.h"
#include "model/blocks/holds.h"
#include "support/counts.h"
#include "support/float_environment.h"
#include "support/random.h"

namespace mmalab {
namespace {

constexpr Code kFp32One = 0x3f800000;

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
  if (factors.rows() != 1 && factors.rows() != lines && factors.rows() != parts_in(lines, block)) {
    throw Error(name, " has ", factors.rows(), " values along ", line_name, " = ", lines,
                "; it needs 1, one for each, or one per factor_block = ", block);
  }
  if (factors.cols() != 1 && factors.cols() != parts_in(depth, block)) {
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
  const Code code = convert(std::bit_cast<Code>(value), fp64_format(), working);
  if (!decode(working, code).is_finite()) throw Error(name, " is not finite in ", working.name);
  return code;
}

// All that a plan's program and working format take from the matrices.
using MatrixFacts = std::tuple<std::size_t, bool, bool, std::size_t, std::size_t>;

MatrixFacts facts_of(const GemmProblem& problem) {
  return {problem.a.cols(), problem.c.has_value(), problem.bias.has_value(),
          problem.factor_a ? problem.factor_a->cols() + 1 : 0,
          problem.factor_b ? problem.factor_b->rows() + 1 : 0};
}

// Planning takes longer than a small product, and a batch asks for one plan again and again.
struct LastPlan {
  static constexpr std::size_t kMostDepth = 1 << 14;  // a longer program is not worth its memory

  MatrixFacts facts;
  Unit unit;
  Schedule schedule;
  ScheduleProgram program;
  Format working;
};

}  // namespace

GemmPlan::GemmPlan(const GemmProblem& given) : problem(given) {
  const DefaultFloatEnvironment environment;
  const Schedule& schedule = problem.schedule;
  const MatrixFacts facts = facts_of(problem);
  thread_local std::unique_ptr<LastPlan> last;
  const bool is_as_last =
      last && last->facts == facts && last->unit == problem.unit && last->schedule == schedule;
  if (!is_as_last) validate(problem.unit);
  if (schedule.split_k == 0 || schedule.factor_block == 0 || schedule.promote == 0U ||
      schedule.split_align == 0U) {
    throw Error("promote, factor_block, split_k and split_align must be at least 1");
  }
  check_shapes();
  has_factors = problem.factor_a || problem.factor_b;
  static_cast<ScheduleProgram&>(*this) = is_as_last ? last->program : lay_out(problem);
  is_one_chain = operations.size() == 1 && chains.size() == 1 && schedule.split_k == 1 &&
                 problem.d_format() == problem.unit.acc &&
                 schedule.out_overflow == Schedule().out_overflow;
  if (is_as_last) {
    working = last->working;
  } else {
    choose_arithmetic();
    if (problem.a.cols() <= LastPlan::kMostDepth) {
      last = std::make_unique<LastPlan>(LastPlan{
          facts, problem.unit, schedule, static_cast<const ScheduleProgram&>(*this), working});
    }
  }
  alpha = coefficient("alpha", schedule.alpha, working);
  beta = coefficient("beta", schedule.beta, working);
}

void GemmPlan::check_shapes() const {
  const Unit& unit = problem.unit;
  const std::size_t rows = problem.a.rows();
  const std::size_t depth = problem.a.cols();
  const std::size_t cols = problem.b.cols();
  if (problem.places)
    require_matrix("places", *problem.places, rows, depth, format_named("uint32"));
  if (!problem.places && problem.b.rows() != depth) {
    throw Error("A is ", dimensions_text(problem.a), " and B is ", dimensions_text(problem.b),
                ": A needs as many columns as B has rows");
  }
  require_matrix("A", problem.a, rows, depth, unit.a);
  require_matrix("B", problem.b, problem.b.rows(), cols, unit.b);
  if (problem.c) require_matrix("C", *problem.c, rows, cols, unit.c_format());
  if (problem.bias) require_matrix("the bias", *problem.bias, rows, cols, fp64_format());
  if (unit.scale) {
    const bool for_a = unit.scale->scales_a();
    const bool for_b = unit.scale->scales_b();
    if (problem.scale_a.has_value() != for_a || problem.scale_b.has_value() != for_b) {
      throw Error("the unit needs block scales for ", !for_b   ? "A alone"
                                                      : !for_a ? "B alone"
                                                               : "A and for B");
    }
    const std::size_t scales = parts_in(depth, unit.scale->lanes);
    if (problem.scale_a)
      require_matrix("scale_a", *problem.scale_a, rows, scales, unit.scale->format);
    if (problem.scale_b)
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
  if (schedule.split_order == SplitOrder::kSerial && schedule.reduce) {
    throw Error("split_order=serial keeps its running sum in D, so reduce does not apply");
  }
  if (is_stochastic(schedule.out_rounding)) throw Error("out_rounding cannot be stochastic");
  if (out.is_integer()) {
    if (out != unit.acc) {
      throw Error("out=", out.name, " is an integer format, and not the accumulator's");
    }
    if (has_factors || problem.bias || schedule.partial || schedule.reduce || !formats.empty()) {
      throw Error("factors, a bias, partial and reduce need a floating-point D; set out=fp32");
    }
    const Format& c = unit.c_format();
    if (!is_one_chain && (!c.is_integer() || c.frac_bits != out.frac_bits)) {
      throw Error("a schedule in ", out.name, " cannot add a C of ", c.name, "; set out=fp32");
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
    working = fp32_format();
    if (!holds_sums(working)) working = fp64_format();
    if (!holds_sums(working) && !is_one_chain) {
      throw Error("a schedule computes in fp32 or fp64, and neither holds every value of the ",
                  "formats acc, c, partial and reduce");
    }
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

std::size_t GemmPlan::b_row(std::size_t row, std::size_t k) const {
  if (!problem.places || k == kZeroProduct) return k;
  const std::size_t place = problem.places->at(row, k);
  return place < problem.b.rows() ? place : kZeroProduct;
}

Code GemmPlan::c_at(Element element) const {
  if (!problem.c) return 0;
  return low_bits(problem.c->at(element.row, element.col), problem.unit.c_format().bits());
}

Code GemmPlan::bias_at(Element element) const {
  return problem.bias ? problem.bias->at(element.row, element.col) : 0;
}

void GemmPlan::require_inside(Element element) const {
  if (element.row < problem.a.rows() && element.col < problem.b.cols()) return;
  throw Error("D is ", problem.a.rows(), " x ", problem.b.cols(), ", and has no element (",
              element.row, ", ", element.col, ")");
}

void GemmPlan::load_dot(Element element, DepthRange range, Dot& dot) const {
  const Unit& unit = problem.unit;
  // A code serves `run` values of k.
  const auto load = [&](const Matrix& matrix, std::size_t line, const Format& format,
                        std::size_t run, std::vector<Code>& to, bool is_b = false) {
    to.resize(parts_in(range.count, run));
    const Code mask = low_bits(~Code{0}, format.bits());
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t own = k_at(range.first + i * run);
      const std::size_t k = is_b ? b_row(element.row, own) : own;
      to[i] = k == kZeroProduct ? 0 : matrix.at(line, run == 1 ? k : k / run) & mask;
    }
  };
  load(problem.a, element.row, unit.a, 1, dot.a);
  load(problem.b.transposed(), element.col, unit.b, 1, dot.b, true);
  if (unit.scale && problem.scale_a) {
    load(*problem.scale_a, element.row, unit.scale->format, unit.scale->lanes, dot.scale_a);
  }
  if (unit.scale && problem.scale_b) {
    load(problem.scale_b->transposed(), element.col, unit.scale->format, unit.scale->lanes,
         dot.scale_b);
  }
  dot.c = c_entry == CEntry::kUnit && range.first == c_place ? c_at(element) : 0;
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
