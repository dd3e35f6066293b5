// What gemm() promises besides the arithmetic: threads, layouts, shapes, progress and the caller's
// floating-point environment.
#include <gtest/gtest.h>

#include <cfenv>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "fast/fast.h"
#include "model/engine/ref.h"
#include "support/float_environment.h"
#include "tb/common/hard_matrices.h"
#include "tb/common/test_units.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

GemmProblem hopper_problem(Shape shape) {
  return hard_problem(builtin_unit("h100", "fp16", "fp32"), MatrixKind::kModerate, shape, 1);
}

// All of the processor's floating-point state that a caller can set.
std::vector<unsigned> float_state() {
  std::vector<unsigned> state{static_cast<unsigned>(std::fegetround()),
                              static_cast<unsigned>(std::fetestexcept(FE_ALL_EXCEPT))};
#ifdef __x86_64__
  state.push_back(_mm_getcsr());
#endif
  return state;
}

// Each is a way in which a caller may have left the processor.
const std::vector<void (*)()> kOddEnvironments{
    [] {},
    [] { std::fesetround(FE_UPWARD); },
    [] { std::fesetround(FE_DOWNWARD); },
    [] { std::fesetround(FE_TOWARDZERO); },
    [] { std::feraiseexcept(FE_ALL_EXCEPT); },
#ifdef __x86_64__
    [] { _mm_setcsr(_mm_getcsr() | 0x8040); },  // subnormal inputs and results are zeros
    [] { _mm_setcsr(0); },                      // every exception traps
#endif
};

// Whether `action` leaves the environment as `change` has set it.
bool keeps_environment(void (*change)(), const std::function<void()>& action) {
  const DefaultFloatEnvironment restored_afterwards;
  change();
  const auto before = float_state();
  action();
  return float_state() == before;
}

TEST(Gemm, NeitherReadsNorChangesTheFloatEnvironment) {
  for (const Unit& unit :
       {builtin_unit("h100", "bf16", "fp32"), builtin_unit("v100", "fp16", "fp16"),
        builtin_unit("mi300x", "bf16", "fp32"), builtin_unit("mi250", "bf16", "fp32"),
        builtin_unit("mi100", "fp32", "fp32"), builtin_unit("a100", "fp64", "fp64")}) {
    const std::vector<Dot> dots = make_stimulus(unit, 1, 200);
    std::vector<Code> expected(dots.size());
    make_ref_engine(unit)->evaluate(dots, expected);
    for (const auto change : kOddEnvironments) {
      std::vector<Code> d(dots.size());
      EXPECT_TRUE(keeps_environment(change, [&] { make_fast_engine(unit)->evaluate(dots, d); }));
      EXPECT_EQ(d, expected);
    }

    for (const MatrixKind kind : {MatrixKind::kModerate, MatrixKind::kTiny, MatrixKind::kSpecial}) {
      GemmProblem problem = hard_problem(unit, kind, {3, 70, 5}, 1);
      problem.schedule = parse_schedule("promote=32,alpha=0.3,beta=1e-40");
      const Matrix traced = product_by_trace(problem);
      for (const auto change : kOddEnvironments) {
        Matrix whole;
        Matrix sampled;
        EXPECT_TRUE(keeps_environment(change, [&] {
          whole = gemm(problem, {.progress = [](double) {}});
          sampled = product_by_elements(problem);
        }));
        EXPECT_EQ(first_difference(traced, whole), "");
        EXPECT_EQ(first_difference(traced, sampled), "");
      }
    }
  }
}

TEST(Gemm, IgnoresWhatAProgressCallbackDoesToTheFloatEnvironment) {
  GemmProblem problem = hopper_problem({40, 300, 70});
  problem.schedule = parse_schedule("promote=32,alpha=0.3");
  const Matrix expected = gemm(problem);
  const auto meddle = [](double) { std::fesetround(FE_UPWARD); };
  EXPECT_TRUE(gemm(problem, {.threads = 2, .progress = meddle}) == expected);
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

TEST(Gemm, GivesTheSameBitsOnAnyNumberOfThreads) {
  for (const Unit& unit :
       {builtin_unit("h100", "bf16", "fp32"), builtin_unit("mi300x", "fp16", "fp32"),
        builtin_unit("h100", "fp16", "fp32", {"rounding=src"})}) {
    GemmProblem problem = hard_problem(unit, MatrixKind::kSpread, {101, 301, 139}, 1);
    for (const char* schedule : {"default", "split_k=3,promote=32,beta=0.3"}) {
      problem.schedule = parse_schedule(schedule);
      const Matrix expected = gemm(problem, {.threads = 1});
      for (const int threads : {2, 3, 7, 64}) {
        EXPECT_EQ(first_difference(expected, gemm(problem, {.threads = threads})), "") << threads;
      }
    }
  }
}

TEST(Gemm, EqualsRefAcrossPatchesAndStrips) {
  for (const Shape shape : {Shape{1031, 19, 35}, Shape{6, 19, 1061}, Shape{3, 20011, 2}}) {
    const GemmProblem problem = hopper_problem(shape);
    EXPECT_EQ(first_difference(product_on_ref(problem), gemm(problem, {.threads = 3})), "");
  }
}

TEST(Gemm, ReadsAnyLayoutAndIgnoresSpareBits) {
  const GemmProblem plain = hopper_problem({7, 45, 37});
  const Matrix expected = product_on_ref(plain);
  for (const char* container : {"uint16", "uint32", "fp64"}) {
    for (const bool is_transposed : {false, true}) {
      for (const bool is_reversed : {false, true}) {
        std::vector<Matrix> owners;
        const auto relaid = [&](const Matrix& given) {
          const Matrix from = is_transposed ? given.transposed() : given;
          Matrix to = owners.emplace_back(from.rows(), from.cols(), format_named(container));
          if (is_reversed) {
            to = Matrix::view(to.part(to.rows() - 1, to.cols() - 1, 1, 1).data(), to.bytes(),
                              to.rows(), to.cols(), -to.row_stride(), -to.col_stride());
          }
          for (std::size_t row = 0; row < to.rows(); ++row) {
            for (std::size_t col = 0; col < to.cols(); ++col) {
              to.set(row, col, from.at(row, col) | ~Code{0xffff});
            }
          }
          return is_transposed ? to.transposed() : to;
        };
        GemmProblem problem = plain;
        problem.a = relaid(plain.a);
        problem.b = relaid(plain.b);
        EXPECT_EQ(first_difference(expected, gemm(problem)), "") << container;
      }
    }
  }
}

TEST(Gemm, TakesEmptyMatrices) {
  EXPECT_EQ(gemm(hopper_problem({0, 5, 3})).cols(), 3U);
  EXPECT_EQ(gemm(hopper_problem({3, 5, 0})).rows(), 3U);
  GemmProblem problem = hopper_problem({1, 0, 1});
  const float c = 2.5;
  problem.c = Matrix::view(&c, 4, 1, 1, 0, 0);
  EXPECT_EQ(gemm(problem).at(0, 0), 0x40200000U);
  EXPECT_TRUE(gemm_elements(problem, {}).empty());
}

TEST(Gemm, ReportsProgressOnTheCallersThread) {
  std::vector<double> fractions;
  const auto note = [&, caller = std::this_thread::get_id()](double fraction) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    fractions.push_back(fraction);
  };
  gemm(hopper_problem({200, 200, 200}), {.threads = 3, .progress = note});
  ASSERT_GE(fractions.size(), 2U);
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);
}

// Both products would take days.
TEST(Gemm, StopsEveryThreadWhenProgressThrows) {
  const std::uint16_t one = 0x3c00;
  const std::size_t depth = std::size_t{1} << 44;
  const GemmProblem problem{.unit = builtin_unit("h100", "fp16", "fp32"),
                            .a = Matrix::view(&one, 2, 64, depth, 0, 0),
                            .b = Matrix::view(&one, 2, depth, 64, 0, 0)};
  const GemmOptions options{.threads = 3, .progress = [](double fraction) {
                              if (fraction > 0) throw std::domain_error("enough");
                            }};
  EXPECT_THROW(gemm(problem, options), std::domain_error);
  EXPECT_THROW(gemm_elements(problem, std::vector<Element>(300), options), std::domain_error);
}

TEST(Gemm, RefusesWhatDoesNotFit) {
  const GemmProblem good = hopper_problem({3, 5, 4});
  const auto is_refused = [&](void (*spoil)(GemmProblem&)) {
    GemmProblem problem = good;
    spoil(problem);
    EXPECT_THROW(gemm(problem), Error);
  };
  is_refused([](GemmProblem& problem) { problem.b = problem.b.transposed(); });
  is_refused([](GemmProblem& problem) { problem.c = problem.a; });
  is_refused([](GemmProblem& problem) { problem.a = Matrix(3, 5, format_named("e4m3")); });
  is_refused([](GemmProblem& problem) { problem.scale_a = problem.a; });
  is_refused([](GemmProblem& problem) { problem.factor_a = Matrix(2, 1, problem.unit.acc); });
  EXPECT_THROW(gemm(good, {.threads = -1}), Error);
  EXPECT_THROW(gemm_elements(good, std::vector<Element>{{3, 0}}), Error);
  EXPECT_THROW(trace_element(good, {0, 4}), Error);
  EXPECT_THROW(Matrix(std::size_t{1} << 40, std::size_t{1} << 40, good.unit.acc), Error);
}

}  // namespace
}  // namespace mmalab
