#include "tb/common/hard_matrices.h"

#include "matrix/gemm/plan.h"
#include "model/engine/ref.h"
#include "vectors/stimulus/codes.h"

namespace mmalab {
namespace {

// The leading exponents of a matrix's values are centre +- spread.
struct Band {
  int centre = 0;
  int spread = 0;
};

Code draw_code(const Format& format, MatrixKind kind, Band band, RandomStream& random) {
  if (kind == MatrixKind::kSpecial && random.one_in(150)) return draw_special(format, random);
  if (kind == MatrixKind::kCarry) {
    const Pattern pattern = random.one_in(20) ? Pattern::kRandom : Pattern::kOnes;
    return code_near(format, false, band.centre, draw_fraction(format, pattern, random));
  }
  const bool negative = random.one_in(2);
  if (format.has_zero && random.one_in(8)) return zero_code(format, negative);
  const ExponentRange range =
      kind == MatrixKind::kWholeRange
          ? finite_range(format)
          : ExponentRange{band.centre - band.spread, band.centre + band.spread};
  const int exponent = random.between(range.low, range.high);
  const auto pattern = static_cast<Pattern>(std::min(random.between(0, 6), 4));
  return code_near(format, negative, exponent, draw_fraction(format, pattern, random));
}

Matrix draw_matrix(std::size_t rows, std::size_t cols, const Format& format, MatrixKind kind,
                   Band band, RandomStream& random) {
  Matrix matrix(rows, cols, format);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t col = 0; col < cols; ++col) {
      matrix.set(row, col, draw_code(format, kind, band, random));
    }
  }
  return matrix;
}

// Of a, b and c.
std::array<Band, 3> bands_for(const Unit& unit, MatrixKind kind, RandomStream& random) {
  const auto around = [](int product, int spread) {
    return std::array<Band, 3>{
        {{product / 2, spread}, {product - product / 2, spread}, {product, 2 * spread}}};
  };
  const auto anywhere = [&](const Format& format) {
    const ExponentRange range = finite_range(format);
    return Band{random.between(range.low, range.high), 3};
  };
  if (kind == MatrixKind::kAnywhere) {
    const Band a = anywhere(unit.a);
    const Band b = anywhere(unit.b);
    return {a, b, random.one_in(2) ? Band{a.centre + b.centre, 30} : anywhere(unit.c_format())};
  }
  if (kind == MatrixKind::kTiny)
    return around(finite_range(unit.acc).low + random.between(0, 16), 4);
  if (kind == MatrixKind::kHuge)
    return around(finite_range(unit.acc).high - random.between(3, 7), 2);
  return around(unit.acc.is_integer() ? 8 : 0, kind == MatrixKind::kSpread ? 12 : 2);
}

void make_pairs_cancel(GemmProblem& problem, RandomStream& random) {
  for (std::size_t k = 1; k < problem.a.cols(); k += 2) {
    if (random.one_in(12)) continue;
    for (std::size_t row = 0; row < problem.a.rows(); ++row) {
      problem.a.set(row, k, negated_code(problem.unit.a, problem.a.at(row, k - 1)));
    }
    for (std::size_t col = 0; col < problem.b.cols(); ++col) {
      problem.b.set(k, col, problem.b.at(k - 1, col));
    }
  }
}

Lines rows_of(const Matrix& matrix) {
  Lines lines{{}, matrix.col_stride(), matrix.bytes()};
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    lines.starts.push_back(matrix.part(row, 0, 1, 0).data());
  }
  return lines;
}

class MatrixEngine : public Engine {
 public:
  explicit MatrixEngine(const Unit& unit) : plan_(unit), runner_(plan_) {}

  void evaluate(std::span<const Dot> dots, std::span<Code> d) override {
    const auto line = [](const std::vector<Code>& codes) {
      return rows_of(Matrix::view(codes.data(), sizeof(Code), 1, codes.size(), 0, sizeof(Code)));
    };
    for (std::size_t i = 0; i < dots.size(); ++i) {
      const Dot& dot = dots[i];
      d[i] = dot.c;
      runner_.run({{line(dot.a), line(dot.scale_a)},
                   {line(dot.b), line(dot.scale_b)},
                   dot.a.size(),
                   false,
                   {dot.position}},
                  d.subspan(i, 1));
    }
  }

 private:
  UnitPlan plan_;
  ChainRunner runner_;
};

template <typename Compute>
Matrix each_element(const GemmProblem& problem, const Compute& compute) {
  Matrix d(problem.a.rows(), problem.b.cols(), problem.d_format());
  for (std::size_t row = 0; row < d.rows(); ++row) {
    for (std::size_t col = 0; col < d.cols(); ++col) d.set(row, col, compute(Element{row, col}));
  }
  return d;
}

}  // namespace

GemmProblem hard_problem(const Unit& unit, MatrixKind kind, Shape shape, std::uint64_t seed) {
  RandomStream random(seed, static_cast<std::uint64_t>(kind));
  const auto [a, b, c] = bands_for(unit, kind, random);
  GemmProblem problem{.unit = unit, .first_position = seed};
  problem.a = draw_matrix(shape.rows, shape.depth, unit.a, kind, a, random);
  problem.b = draw_matrix(shape.depth, shape.cols, unit.b, kind, b, random);
  problem.c = draw_matrix(shape.rows, shape.cols, unit.c_format(), kind, c, random);
  if (kind == MatrixKind::kCancel) make_pairs_cancel(problem, random);
  if (unit.scale) {
    const Format& format = unit.scale->format;
    const std::size_t scales = (shape.depth + unit.scale->lanes - 1) / unit.scale->lanes;
    // The scales make up for what the operands' own range lacks.
    const auto rest = [](const Format& operand, Band band) {
      return Band{band.centre - finite_range(operand).clamp(band.centre), band.spread};
    };
    problem.scale_a = draw_matrix(shape.rows, scales, format, kind, rest(unit.a, a), random);
    problem.scale_b = draw_matrix(scales, shape.cols, format, kind, rest(unit.b, b), random);
    if (!unit.scale->scales_a()) problem.scale_a.reset();
    if (!unit.scale->scales_b()) problem.scale_b.reset();
  }
  return problem;
}

Matrix moderate_matrix(std::size_t rows, std::size_t cols, const Format& format,
                       std::uint64_t seed) {
  RandomStream random(seed, 0);
  return draw_matrix(rows, cols, format, MatrixKind::kModerate, {0, 2}, random);
}

Matrix product_on_ref(const GemmProblem& problem) {
  const GemmPlan plan(problem);
  const auto ref = make_ref_engine(problem.unit);
  Dot dot;
  return each_element(problem, [&](Element element) {
    plan.load_dot(element, {0, problem.a.cols()}, dot);
    return ref->run(dot);
  });
}

Matrix product_by_trace(const GemmProblem& problem) {
  return each_element(
      problem, [&](Element element) { return trace_element(problem, element).back().result; });
}

Matrix product_by_elements(const GemmProblem& problem) {
  std::vector<Element> elements;
  for (std::size_t row = 0; row < problem.a.rows(); ++row) {
    for (std::size_t col = 0; col < problem.b.cols(); ++col) elements.push_back({row, col});
  }
  const std::vector<Code> d = gemm_elements(problem, elements);
  return each_element(
      problem, [&](Element element) { return d[element.row * problem.b.cols() + element.col]; });
}

std::string first_difference(const Matrix& expected, const Matrix& actual) {
  if (expected.rows() != actual.rows() || expected.cols() != actual.cols())
    return "the shapes differ";
  for (std::size_t row = 0; row < actual.rows(); ++row) {
    for (std::size_t col = 0; col < actual.cols(); ++col) {
      if (expected.at(row, col) == actual.at(row, col)) continue;
      const int bits = 8 * actual.bytes();
      return concat("(", row, ", ", col, ") is ", to_hex(actual.at(row, col), bits), ", not ",
                    to_hex(expected.at(row, col), bits));
    }
  }
  return "";
}

ChainBatch batch_of(const GemmProblem& problem) {
  return {
      {rows_of(problem.a), rows_of(problem.scale_a.value_or(Matrix()))},
      {rows_of(problem.b.transposed()), rows_of(problem.scale_b.value_or(Matrix()).transposed())},
      problem.a.cols()};
}

TierCounts tiers_used(const GemmProblem& problem) {
  const UnitPlan plan(problem.unit);
  ChainRunner runner(plan);
  ChainBatch batch = batch_of(problem);
  batch.positions.resize(batch.outputs());
  std::vector<Code> sums(batch.outputs());
  runner.run(batch, sums);
  return runner.counts();
}

std::unique_ptr<Engine> make_matrix_engine(const Unit& unit) {
  return std::make_unique<MatrixEngine>(unit);
}

}  // namespace mmalab
