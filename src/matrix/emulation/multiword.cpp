#include "matrix/emulation/multiword.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "matrix/arrays/keep.h"
#include "matrix/emulation/integer_product.h"
#include "matrix/emulation/words.h"
#include "model/blocks/caster.h"
#include "model/blocks/value.h"
#include "support/counts.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

// Word `of_a` of A times word `of_b` of B has the weight 2^-down.
struct WordPair {
  int of_a = 0;
  int of_b = 0;
  int down = 0;
};

Format word_format_for(const Format& operand, const Multiword& method) {
  Format format = method.format.value_or(operand);
  if (!format.is_signed || !format.has_zero || bits_per_word(format) < 1) {
    throw Error("words need a format with both signs and a zero, and ", format.name, " is not one");
  }
  if (format.is_integer() && format.frac_bits > 0) {
    throw Error("words are floats or integers, and ", format.name, " is in fixed point");
  }
  if (format != operand &&
      (format.is_integer() || operand.is_integer() || !holds_finite_values_of(operand, format))) {
    throw Error("words of ", format.name, " do not fit the unit's ", operand.name);
  }
  if (format.is_integer() ? format.integer_bits > 32 : !holds_values_of(fp64_format(), format)) {
    throw Error(format.name, " is too wide for words, which are computed in fp64");
  }
  return format;
}

WordSum checked_word_sum(const Multiword& method, const Unit& unit, const Schedule& schedule) {
  if (method.words < 1 || method.words > kMostWords) {
    throw Error("the number of words must be from 1 to ", kMostWords, ", and is ", method.words);
  }
  if (is_stochastic(method.rounding)) throw Error("the split into words cannot be stochastic");
  if (schedule.alpha != 1 || schedule.beta != 1) {
    throw Error("a product of words has no alpha or beta");
  }
  if (!unit.acc.is_integer()) {
    if (!holds_values_of(fp64_format(), unit.acc)) {
      throw Error("a multi-word product needs an accumulator whose values fp64 holds");
    }
    return method.sum.value_or(WordSum::kLargestFirst);
  }
  if (!unit.a.is_integer() || !unit.b.is_integer() || unit.acc.frac_bits > 0) {
    throw Error("a multi-word product needs a floating-point accumulator, or integers throughout");
  }
  if (method.sum.value_or(WordSum::kSeparate) != WordSum::kSeparate) {
    throw Error("an integer unit cannot weight its words, so their sum must be separate");
  }
  if (schedule != Schedule()) {
    throw Error("integer words are multiplied exactly, so ", schedule_text(schedule),
                " does not apply");
  }
  return WordSum::kSeparate;
}

// The magnitude up to which a sum of `depth` products stays in the accumulator's range.
double operand_limit(const Format& acc, std::size_t depth) {
  if (acc.is_integer()) return HUGE_VAL;  // integer_product() cuts K instead
  const double largest = to_double(acc, largest_code(acc));
  return std::sqrt(largest / static_cast<double>(std::max<std::size_t>(depth, 1)));
}

std::vector<WordPair> word_pairs(int words, WordSum sum, int a_bits, int b_bits) {
  std::vector<WordPair> pairs;
  for (int of_a = 0; of_a < words; ++of_a) {
    for (int of_b = 0; of_a + of_b < words; ++of_b) {
      pairs.push_back({of_a, of_b, of_a * a_bits + of_b * b_bits});
    }
  }
  if (sum != WordSum::kLargestFirst) {
    std::ranges::stable_sort(pairs, std::greater(), &WordPair::down);
  }
  return pairs;
}

Matrix scales_of_one(const BlockScale& scale, std::size_t lines, std::size_t depth) {
  Matrix ones(lines, parts_in(depth, scale.lanes), scale.format);
  const Code one = nearest_code(1, 0, scale.format);
  if (to_double(scale.format, one) != 1) throw Error(scale.format.name, " has no scale of 1");
  for (std::size_t line = 0; line < lines; ++line) {
    for (std::size_t block = 0; block < ones.cols(); ++block) ones.set(line, block, one);
  }
  return ones;
}

void add_weighted(std::vector<double>& sums, const Matrix& product, const Format& format,
                  int down) {
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const Code code = product.at(i / product.cols(), i % product.cols());
    sums[i] += std::ldexp(to_double(format, code), -down);
  }
}

void add_integer_product(std::vector<double>& sums, const GemmProblem& problem, int down,
                         const GemmOptions& options) {
  const Unit& unit = problem.unit;
  const std::uint64_t largest = (unit.a.sign_mask() - 1) * (unit.b.sign_mask() - 1);
  const auto product = integer_product(unit, problem.a, problem.b, largest, options);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i] += std::ldexp(static_cast<double>(product[i]), -down);
  }
}

}  // namespace

Matrix multiword_gemm(const Matrix& a, const Matrix& b, const Multiword& method, const Unit& unit,
                      const Schedule& schedule, const GemmOptions& options) {
  const DefaultFloatEnvironment environment;
  const Format out = schedule.out.value_or(fp64_format());
  require_emulable(a, b, out);
  validate(unit);
  GemmProblem problem{.unit = chained(unit), .schedule = schedule};
  problem.schedule.out.reset();
  const WordSum sum = checked_word_sum(method, unit, problem.schedule);
  const Format a_format = word_format_for(unit.a, method);
  const Format b_format = word_format_for(unit.b, method);
  Matrix d(a.rows(), b.cols(), out);

  // Unweighted, a later word of a directed split can be twice the size of the first.
  const double limit = operand_limit(unit.acc, a.cols()) / (sum == WordSum::kSeparate ? 2 : 1);
  const auto split = [&](const Matrix& lines, const Format& format) {
    return derived(lines, std::tuple(format, method.words, method.rounding, limit), [&] {
      return Words(lines, format, method.words, method.rounding, limit, heartbeat_of(options));
    });
  };
  const auto a_words = split(a, a_format);
  const auto b_words = split(b.transposed(), b_format);
  if (unit.scale) {
    if (unit.scale->scales_a()) problem.scale_a = scales_of_one(*unit.scale, a.rows(), a.cols());
    if (unit.scale->scales_b())
      problem.scale_b = scales_of_one(*unit.scale, b.cols(), a.cols()).transposed();
  }

  std::vector<double> sums(d.rows() * d.cols());
  const auto pairs =
      word_pairs(method.words, sum, bits_per_word(a_format), bits_per_word(b_format));
  for (std::size_t step = 0; step < pairs.size(); ++step) {
    const auto [of_a, of_b, down] = pairs[step];
    const GemmOptions step_options = options_for_step(options, step, pairs.size());
    problem.a = a_words->operand(of_a, sum == WordSum::kSeparate ? 0 : down, unit.a);
    problem.b = b_words->operand(of_b, 0, unit.b).transposed();
    problem.first_position = step * sums.size();
    if (unit.acc.is_integer()) {
      add_integer_product(sums, problem, down, step_options);
    } else if (sum == WordSum::kSeparate) {
      add_weighted(sums, gemm(problem, step_options), unit.acc, down);
    } else {
      problem.c = gemm(problem, step_options);
    }
  }
  if (problem.c) add_weighted(sums, *problem.c, unit.acc, 0);

  for (std::size_t row = 0; row < d.rows(); ++row) {
    for (std::size_t col = 0; col < d.cols(); ++col) {
      const int shift = a_words->shift(row) + b_words->shift(col);
      d.set(row, col, nearest_code(sums[row * d.cols() + col], -shift, out));
    }
  }
  restore_special_values(a, b, out, d, options);
  return d;
}

}  // namespace mmalab
