#include "tb/fast/bench_data.h"

#include <cmath>
#include <numbers>

#include "model/blocks/convert.h"
#include "support/random.h"

namespace mmalab {
namespace {

// Matrices draw from at most this many converted values, which is quicker than converting each
// element.
constexpr std::size_t kLargestPool = 1 << 16;

Code code_of_float(float value, const Format& format) {
  if (format.is_integer()) {
    const auto size = static_cast<Code>(std::lround(std::abs(value) * 32));
    return encode_integer(format, format.is_signed && value < 0, size, true);
  }
  static const Format fp32 = format_named("fp32");
  return convert(std::bit_cast<std::uint32_t>(value), fp32, format, Rounding::kNearestEven,
                 Overflow::kSatFinite);
}

std::vector<Code> operand_pool(const Format& format, Data data, std::size_t elements,
                               std::uint64_t seed) {
  RandomStream random(seed, 1);
  std::vector<Code> pool;
  for (const float value : normal_floats(std::min(elements, kLargestPool), seed)) {
    if (data == Data::kWholeRange) {
      pool.push_back(
          format.code_of(value < 0, random.next() % (format.max_finite_magnitude() + 1)));
    } else {
      pool.push_back(data == Data::kHalfZero && random.one_in(2) ? 0
                                                                 : code_of_float(value, format));
    }
  }
  return pool;
}

Matrix drawn_from(const std::vector<Code>& pool, std::size_t rows, std::size_t cols,
                  const Format& format, std::uint64_t seed) {
  Matrix matrix(rows, cols, format);
  std::uint64_t counter = mix_bits(seed);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t col = 0; col < cols; ++col) {
      matrix.set(row, col, pool[(mix_bits(++counter) >> 32) * pool.size() >> 32]);
    }
  }
  return matrix;
}

}  // namespace

std::vector<float> normal_floats(std::size_t count, std::uint64_t seed) {
  RandomStream random(seed, 0);
  const auto uniform = [&] { return (static_cast<float>(random.bits(23)) + 0.5F) * 0x1p-23F; };
  std::vector<float> values(count);
  for (float& value : values) {
    const float radius = std::sqrt(-2 * std::log(uniform()));
    value = radius * std::cos(2 * std::numbers::pi_v<float> * uniform());
  }
  return values;
}

GemmProblem bench_problem(const Unit& unit, Data data, std::size_t rows, std::size_t depth,
                          std::size_t cols) {
  GemmProblem problem{.unit = unit};
  problem.a = drawn_from(operand_pool(unit.a, data, rows * depth, 1), rows, depth, unit.a, 1);
  problem.b = drawn_from(operand_pool(unit.b, data, depth * cols, 2), depth, cols, unit.b, 2);
  if (unit.scale) {
    const Format& format = unit.scale->format;
    std::vector<Code> pool;
    for (const float scale : {0.5F, 0.625F, 0.875F, 1.0F, 1.25F, 1.75F, 2.0F}) {
      pool.push_back(code_of_float(scale, format));
    }
    const std::size_t scales = (depth - 1) / unit.scale->lanes + 1;
    problem.scale_a = drawn_from(pool, rows, scales, format, 3);
    problem.scale_b = drawn_from(pool, scales, cols, format, 4);
  }
  return problem;
}

}  // namespace mmalab
