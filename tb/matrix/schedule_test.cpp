// Schedules against docs/schedules.md, stated again here in the processor's own floats.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "model/blocks/convert.h"
#include "model/blocks/value.h"
#include "model/engine/ref.h"
#include "tb/common/hard_matrices.h"
#include "tb/common/test_units.h"

namespace mmalab {
namespace {

// One element as a kernel would compute it. It shares nothing with src/matrix/gemm but the
// settings.
template <typename Real>
class PlainKernel {
 public:
  explicit PlainKernel(const GemmProblem& problem)
      : problem_(problem),
        unit_(problem.unit),
        schedule_(problem.schedule),
        ref_(make_ref_engine(problem.unit)) {}

  Code element(std::size_t row, std::size_t col) {
    row_ = row;
    col_ = col;
    const auto alpha = static_cast<Real>(schedule_.alpha);
    const auto beta = static_cast<Real>(schedule_.beta);
    const bool has_c = problem_.c && beta != 0;
    const bool c_is_first =
        has_c && alpha == 1 && beta == 1 && schedule_.c_order != COrder::kLast && depth() > 0;
    const Code c = has_c ? problem_.c->at(row, col) : 0;

    const std::size_t align = schedule_.split_align.value_or(
        interval().value_or(std::lcm<std::size_t>(unit_.n_fma, scale_lanes())));
    std::size_t length = align;
    while (length * schedule_.split_k < depth()) length += align;
    std::vector<Real> parts;
    for (std::size_t k = 0; k < depth(); k += length) {
      const Real sum = part(k, std::min(k + length, depth()), k == 0 && c_is_first ? c : 0);
      parts.push_back(stored(sum, schedule_.partial));
    }
    const Real sum = parts.empty() ? 0 : reduce(parts);

    Real d = alpha * sum;
    if (has_c && !c_is_first) {
      const Real scaled_c = beta * value(unit_.c_format(), c);
      d = schedule_.epilogue == Epilogue::kFma ? std::fma(alpha, sum, scaled_c) : d + scaled_c;
    }
    return code(d, problem_.d_format(), schedule_.out_rounding, schedule_.out_overflow);
  }

 private:
  std::size_t depth() const { return problem_.a.cols(); }
  std::size_t scale_lanes() const { return unit_.scale ? unit_.scale->lanes : 1; }

  std::optional<std::size_t> interval() const {
    const bool factors_vary = (problem_.factor_a && problem_.factor_a->cols() > 1) ||
                              (problem_.factor_b && problem_.factor_b->rows() > 1);
    return factors_vary && !schedule_.promote ? schedule_.factor_block : schedule_.promote;
  }

  static Real value(const Format& format, Code code) {
    return static_cast<Real>(to_double(format, code));
  }
  static Code code(Real x, const Format& format, Rounding mode = Rounding::kNearestEven,
                   Overflow overflow = Overflow::kSatNone) {
    return convert(std::bit_cast<Code>(double{x}), format_named("fp64"), format, mode, overflow);
  }
  static Real stored(Real x, const std::optional<Format>& format) {
    return format ? value(*format, code(x, *format)) : x;
  }

  Real chain(std::size_t first, std::size_t end, Code c) {
    Dot dot{.c = c};
    for (std::size_t k = first; k < end; ++k) {
      dot.a.push_back(problem_.a.at(row_, k));
      dot.b.push_back(problem_.b.at(k, col_));
      if (!problem_.scale_a || !problem_.scale_b || k % scale_lanes() != 0) continue;
      dot.scale_a.push_back(problem_.scale_a->at(row_, k / scale_lanes()));
      dot.scale_b.push_back(problem_.scale_b->at(k / scale_lanes(), col_));
    }
    return value(unit_.acc, ref_->evaluate_one(dot));
  }

  Real factor(const std::optional<Matrix>& given, bool is_b, std::size_t k) const {
    if (!given) return 1;
    const Matrix factors = is_b ? given->transposed() : *given;
    const std::size_t lines = is_b ? problem_.b.cols() : problem_.a.rows();
    const std::size_t line = is_b ? col_ : row_;
    const std::size_t block = schedule_.factor_block;
    const std::size_t row = factors.rows() == 1 ? 0 : factors.rows() < lines ? line / block : line;
    return value(format_named("fp32"), factors.at(row, factors.cols() == 1 ? 0 : k / block));
  }

  Real part(std::size_t first, std::size_t end, Code c) {
    if (!schedule_.promote && !problem_.factor_a && !problem_.factor_b) return chain(first, end, c);
    const std::size_t step = interval().value_or(end - first);
    Real sum = value(unit_.c_format(), c);
    for (std::size_t k = first; k < end; k += step) {
      const Real scale = factor(problem_.factor_a, false, k) * factor(problem_.factor_b, true, k);
      sum = std::fma(scale, chain(k, std::min(k + step, end), 0), sum);
    }
    return sum;
  }

  Real reduce(std::vector<Real> parts) const {
    if (schedule_.split_order == SplitOrder::kTree && parts.size() > 1) {
      for (std::size_t span = 1; span < parts.size(); span *= 2) {
        for (std::size_t i = 0; i + span < parts.size(); i += 2 * span) {
          parts[i] = stored(parts[i] + parts[i + span], schedule_.reduce);
        }
      }
      return parts.front();
    }
    if (schedule_.split_order == SplitOrder::kDescending) std::reverse(parts.begin(), parts.end());
    Real sum = -0.0;
    for (const Real part : parts) sum = stored(sum + part, schedule_.reduce);
    return sum;
  }

  const GemmProblem& problem_;
  const Unit& unit_;
  const Schedule& schedule_;
  std::unique_ptr<Engine> ref_;
  std::size_t row_ = 0;
  std::size_t col_ = 0;
};

// The processor's NaNs have payloads of their own, so any NaN meets any other.
template <typename Real>
std::string difference_from_plain_kernel(const GemmProblem& problem, const Matrix& d) {
  const auto is_nan = [&](Code code) { return std::isnan(to_double(problem.d_format(), code)); };
  PlainKernel<Real> kernel(problem);
  Matrix expected(d.rows(), d.cols(), problem.d_format());
  for (std::size_t row = 0; row < d.rows(); ++row) {
    for (std::size_t col = 0; col < d.cols(); ++col) {
      const Code code = kernel.element(row, col);
      expected.set(row, col, is_nan(code) && is_nan(d.at(row, col)) ? d.at(row, col) : code);
    }
  }
  return first_difference(expected, d);
}

Schedule random_schedule(RandomStream& random, int scale_lanes) {
  Schedule schedule;
  const auto maybe = [&](const char* name, const std::vector<std::string>& values) {
    if (random.one_in(2)) set_schedule(schedule, name, random.pick(values));
  };
  const std::size_t step = scale_lanes * random.between(1, scale_lanes == 1 ? 40 : 2);
  schedule.factor_block = step * random.between(1, 3);
  if (random.one_in(2)) schedule.promote = step;
  maybe("split_k", {"2", "3", "5", "7", "300"});
  if (schedule.split_k > 1) {
    if (random.one_in(3)) schedule.split_align = schedule.factor_block;
    maybe("partial", {"bf16", "fp16", "fp32"});
    maybe("reduce", {"bf16", "fp16", "tf32"});
    maybe("split_order", {"descending", "tree", "tree"});
  }
  if (random.one_in(2)) {
    maybe("alpha", {"0.3", "-1", "0", "1e30"});
    maybe("beta", {"0", "-0.7", "1e-40"});
  } else {
    maybe("c_order", {"first", "last"});
  }
  maybe("epilogue", {"separate"});
  maybe("out", {"bf16", "fp16", "fp32", "fp64", "e4m3", "e5m2fnuz"});
  maybe("out_rounding", {"rz", "rna", "ru", "rd", "rto"});
  maybe("out_overflow", names_in(kOverflowNames));
  return schedule;
}

const std::vector<Unit>& scheduled_units() {
  static const std::vector<Unit> units{builtin_unit("h100", "fp16", "fp32"),
                                       builtin_unit("h100", "e4m3", "fp32"),
                                       builtin_unit("h100", "fp64", "fp64"),
                                       builtin_unit("v100", "fp16", "fp16"),
                                       builtin_unit("a100", "bf16", "fp32", {"c=fp16"}),
                                       builtin_unit("mi300x", "bf16", "fp32"),
                                       builtin_unit("mi250", "fp32", "fp32"),
                                       builtin_unit("a100", "fp16", "fp32", {"scale=ue4m3/16"}),
                                       builtin_unit("h100", "int8", "int32")};
  return units;
}

GemmProblem scheduled_problem(const Unit& unit, std::uint64_t seed) {
  RandomStream random(seed, 2);
  const Shape shape{random.next() % 5 + 1, random.one_in(30) ? 0 : random.next() % 150,
                    random.next() % 6 + 1};
  const auto kind =
      static_cast<MatrixKind>(random.one_in(2) ? 0 : random.between(1, kMatrixKinds - 1));
  GemmProblem problem = hard_problem(unit, kind, shape, seed);
  problem.schedule = random_schedule(random, unit.scale ? unit.scale->lanes : 1);
  if (unit.acc.is_integer() && !problem.schedule.out) problem.schedule.out = format_named("fp32");
  if (random.one_in(6)) problem.c.reset();

  const auto blocks = [&](std::size_t total) {
    return (total + problem.schedule.factor_block - 1) / problem.schedule.factor_block;
  };
  const auto factors = [&](std::size_t lines) {
    const std::size_t rows = random.pick(std::array<std::size_t, 3>{1, lines, blocks(lines)});
    const std::size_t cols = random.one_in(2) ? 1 : blocks(shape.depth);
    return moderate_matrix(rows, cols, format_named("fp32"), random.next());
  };
  if (random.one_in(4)) problem.factor_a = factors(shape.rows);
  if (random.one_in(4)) problem.factor_b = factors(shape.cols).transposed();
  return problem;
}

void check_schedules(std::uint64_t first, std::uint64_t end) {
  for (std::uint64_t seed = first; seed < end; ++seed) {
    const Unit& unit = scheduled_units()[seed % scheduled_units().size()];
    const GemmProblem problem = scheduled_problem(unit, seed);
    const Matrix d = gemm(problem, {.threads = 1});
    SCOPED_TRACE(concat("seed ", seed, ", ", schedule_text(problem.schedule)));
    EXPECT_EQ(unit.acc.name == "fp64" ? difference_from_plain_kernel<double>(problem, d)
                                      : difference_from_plain_kernel<float>(problem, d),
              "");
    EXPECT_EQ(first_difference(product_by_trace(problem), d), "");
    EXPECT_EQ(first_difference(d, product_by_elements(problem)), "");
  }
}

// One row of fp32 values times a column of ones, with a fused multiply-add for each.
double scheduled_sum(const std::vector<float>& terms, const char* schedule, float c = 0) {
  const float one = 1;
  const GemmProblem problem{builtin_unit("mi250", "fp32", "fp32"), parse_schedule(schedule),
                            Matrix::view(terms.data(), 4, 1, terms.size(), 0, 4),
                            Matrix::view(&one, 4, terms.size(), 1, 0, 0),
                            Matrix::view(&c, 4, 1, 1, 0, 0)};
  return to_double(problem.d_format(), gemm(problem).at(0, 0));
}

std::string refusal(GemmProblem problem, const char* schedule) {
  try {
    problem.schedule = parse_schedule(schedule);
    validate(problem);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Schedule, EqualsAPlainKernelAndTheTrace) {
  check_schedules(0, 900);
}

TEST(LongSchedule, EqualsAPlainKernelAndTheTrace) {
  check_schedules(900, 20000);
}

TEST(Schedule, GivesTheExamplesInTheDocs) {
  constexpr float kTie = 0x1p-24F;
  const std::vector<float> terms{1, kTie, kTie, kTie};
  EXPECT_EQ(scheduled_sum(terms, "default"), 1);
  EXPECT_EQ(scheduled_sum(terms, "promote=2"), 1 + 0x1p-23);
  EXPECT_EQ(scheduled_sum(terms, "split_k=4"), 1);
  EXPECT_EQ(scheduled_sum(terms, "split_k=4,split_order=tree"), 1 + 0x1p-23);
  EXPECT_EQ(scheduled_sum(terms, "split_k=4,split_order=descending"), 1 + 0x1p-22);
  EXPECT_EQ(scheduled_sum({kTie, kTie}, "c_order=first", 1), 1);
  EXPECT_EQ(scheduled_sum({kTie, kTie}, "c_order=last", 1), 1 + 0x1p-23);
  EXPECT_EQ(scheduled_sum({257, -256}, "split_k=2,partial=bf16"), 0);
  EXPECT_EQ(scheduled_sum({257, -256}, "split_k=2,out=bf16"), 1);
  EXPECT_EQ(scheduled_sum({4097}, "alpha=4097", -16785408), 1);
  EXPECT_EQ(scheduled_sum({4097}, "alpha=4097,epilogue=separate", -16785408), 0);
  EXPECT_EQ(scheduled_sum({2}, "beta=0", NAN), 2);
}

TEST(Schedule, WrapsIntegersInTheEpilogue) {
  GemmProblem problem =
      hard_problem(builtin_unit("h100", "int8", "int32"), MatrixKind::kWholeRange, {3, 99, 5}, 1);
  problem.schedule = parse_schedule("alpha=-1000003,beta=7,split_k=3,promote=16");
  const Matrix c = problem.c.value_or(Matrix());
  const Matrix d = gemm(problem);
  EXPECT_EQ(first_difference(product_by_trace(problem), d), "");
  for (std::size_t row = 0; row < d.rows(); ++row) {
    for (std::size_t col = 0; col < d.cols(); ++col) {
      std::int64_t sum = 0;
      for (std::size_t k = 0; k < problem.a.cols(); ++k) {
        sum += static_cast<std::int8_t>(problem.a.at(row, k)) *
               static_cast<std::int8_t>(problem.b.at(k, col));
      }
      EXPECT_EQ(d.at(row, col), static_cast<std::uint32_t>(-1000003 * sum + 7 * c.at(row, col)));
    }
  }
}

TEST(Schedule, GivesTheUnitsOwnNan) {
  for (const auto& [arch, nan] : {std::pair{"h100", 0x7fffU}, std::pair{"mi300x", 0xffc0U}}) {
    GemmProblem problem =
        hard_problem(builtin_unit(arch, "fp16", "fp32"), MatrixKind::kModerate, {1, 40, 1}, 1);
    problem.a.set(0, 20, 0x7e01);
    problem.schedule = parse_schedule("promote=16,alpha=2,out=bf16");
    EXPECT_EQ(gemm(problem).at(0, 0), nan) << arch;
  }
}

TEST(Schedule, DrawsTheSameRandomBitsAsTheTrace) {
  const Unit unit = builtin_unit("h100", "bf16", "fp32", {"acc=bf16", "rounding=sra"});
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const GemmProblem problem = scheduled_problem(unit, seed);
    const Matrix expected = product_by_trace(problem);
    EXPECT_EQ(first_difference(expected, gemm(problem)), "") << seed;
    EXPECT_EQ(first_difference(expected, product_by_elements(problem)), "") << seed;
  }
}

TEST(Schedule, ReadsItsOwnText) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    RandomStream random(seed, 0);
    const Schedule schedule = random_schedule(random, 1);
    EXPECT_TRUE(parse_schedule(schedule_text(schedule)) == schedule) << schedule_text(schedule);
  }
}

TEST(Schedule, RefusesWhatMakesNoSense) {
  const auto problem = [](const Unit& unit) {
    return hard_problem(unit, MatrixKind::kModerate, {3, 256, 2}, 1);
  };
  const GemmProblem plain = problem(builtin_unit("h100", "fp16", "fp32"));
  const GemmProblem integer = problem(builtin_unit("h100", "int8", "int32"));
  const GemmProblem scaled = problem(builtin_unit("a100", "fp16", "fp32", {"scale=ue4m3/16"}));
  GemmProblem factored = plain;
  factored.factor_a = moderate_matrix(3, 2, format_named("fp32"), 1);
  const std::vector<std::tuple<GemmProblem, const char*, const char*>> cases{
      {plain, "promote", "NAME=VALUE"},
      {plain, "promoted=4", "no setting"},
      {plain, "promote=0", "from 1 to"},
      {plain, "promote=4,promote=8", "given twice"},
      {plain, "alpha=nan", "not a finite"},
      {plain, "alpha=1e39", "not finite in fp32"},
      {plain, "c_order=first,beta=2", "alpha and beta must be 1"},
      {plain, "partial=bf16", "need split_k > 1"},
      {plain, "out=int8", "integer format"},
      {plain, "out=ue8m0", "has a zero"},
      {plain, "out_rounding=sra", "out_rounding"},
      {integer, "alpha=0.5", "must be an integer"},
      {integer, "split_k=2,partial=bf16", "floating-point D"},
      {scaled, "promote=24", "in two"},
      {scaled, "split_k=2,split_align=8", "multiple of 16"},
      {factored, "promote=96", "must divide factor_block"},
      {factored, "factor_block=64", "along K"}};
  for (const auto& [given, schedule, reason] : cases) {
    const std::string message = refusal(given, schedule);
    EXPECT_NE(message.find(reason), std::string::npos) << schedule << ": " << message;
  }
}

}  // namespace
}  // namespace mmalab
