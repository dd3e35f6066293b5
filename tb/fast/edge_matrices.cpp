#include "tb/fast/edge_matrices.h"

#include "fast/float_kernel.h"
#include "vectors/stimulus/codes.h"

namespace mmalab {
namespace {

struct Values {
  ExponentRange exponents;
  int negative_quarters = 0;
  bool all_ones = false;  // which fills the narrow sums and counts
};

// The ends of the range come up most often. Some rows of A or columns of B have only the low end,
// or only zeros, since a larger product would hide a fault there.
void fill(Matrix& matrix, bool is_b, const Format& format, const Values& values,
          RandomStream& random) {
  const auto [low, high] = values.exponents;
  for (std::size_t line = 0; line < (is_b ? matrix.cols() : matrix.rows()); ++line) {
    const bool is_low = random.one_in(3);
    const bool is_empty = random.one_in(8);
    for (std::size_t k = 0; k < (is_b ? matrix.rows() : matrix.cols()); ++k) {
      const bool negative = random.between(0, 3) < values.negative_quarters;
      const int exponent =
          is_low ? low : random.pick(std::array{low, low, high, random.between(low, high)});
      const Pattern pattern = values.all_ones ? Pattern::kOnes : random.pick(kAllPatterns);
      const bool is_zero = format.has_zero && (is_empty || (!values.all_ones && random.one_in(6)));
      matrix.set(
          is_b ? k : line, is_b ? line : k,
          is_zero ? zero_code(format, negative)
                  : code_near(format, negative, exponent, draw_fraction(format, pattern, random)));
    }
  }
}

}  // namespace

GemmProblem edge_problem(const Unit& unit, Shape shape, std::uint64_t seed) {
  RandomStream random(seed, 0);
  const auto near = [&](int limit) { return limit + random.between(-2, 2); };
  const auto any_of = [&](const std::vector<int>& choices) { return random.pick(choices); };
  const auto any_span = [&](const Format& format) {
    return any_of({0, 0, random.between(1, FloatStrip::kExponentSpan),
                   std::max(near(FloatStrip::kPlaceSpan - format.frac_bits), 0),
                   near(FloatStrip::kExponentSpan)});
  };
  const int a_span = any_span(unit.a);
  const int b_span = random.one_in(2) ? a_span : any_span(unit.b);
  // The powers of two that bound products, operands and sums in float_kernel_simd.cpp.
  const int least = any_of({near(-72), near(90) - a_span - b_span, -(a_span + b_span) / 2});
  const int a_least = any_of({least / 2, least / 2, near(-100), near(62) - a_span});

  GemmProblem problem = hard_problem(unit, MatrixKind::kModerate, shape, seed);
  const bool all_ones = random.one_in(3);
  // Returns the exponents that the format had room for.
  const auto fill_side = [&](Matrix& operand, std::optional<Matrix>& scales, const Format& own,
                             int low, int span) {
    const bool is_b = &operand == &problem.b;
    const Format& format = scales ? unit.scale->format : own;
    const ExponentRange room = finite_range(format);
    const int start = room.clamp(std::min(low, room.high - span));
    const Values values{{start, room.clamp(start + span)},
                        all_ones ? any_of({0, 4}) : any_of({0, 2, 2, 4}),
                        all_ones};
    fill(scales ? *scales : operand, is_b, format, values, random);
    if (scales && all_ones) {
      const int top = finite_range(own).high;
      fill(operand, is_b, own, {{top, top}, values.negative_quarters, true}, random);
    }
    return values.exponents;
  };
  const ExponentRange a = fill_side(problem.a, problem.scale_a, unit.a, a_least, a_span);
  const auto [low, high] =
      a + fill_side(problem.b, problem.scale_b, unit.b, least - a_least, b_span);
  const int c = unit.acc.is_integer()
                    ? finite_range(unit.acc).high - random.between(0, 4)
                    : any_of({near(-99), near(109), near(low), near(high), near(high),
                              high + random.between(0, 40), low - random.between(0, 40)});
  fill(*problem.c, false, unit.c_format(), {{c, c}, 2, all_ones}, random);
  if (random.one_in(4)) problem.c->assign(std::vector<Code>(shape.rows * shape.cols));
  return problem;
}

}  // namespace mmalab
