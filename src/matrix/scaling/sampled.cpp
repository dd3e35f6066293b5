#include "matrix/scaling/sampled.h"

#include <algorithm>

#include "matrix/arrays/some_lines.h"
#include "support/counts.h"

namespace mmalab {
namespace {

constexpr std::size_t kSideOfASquare = 128;

// The row, within its matrix, that has the array's largest magnitude. Nothing if a value is not
// finite, since recipes differ in what they make of that.
std::optional<std::size_t> line_of_peak(const Array& source, const Heartbeat& heartbeat) {
  const auto& format = source.format;
  if (!format || format->is_integer() || format->bits() < 16 || format->padding_bits > 0)
    return std::nullopt;
  const std::size_t height = source.shape[source.shape.size() - 2];
  const bool by_columns = source.strides.back() != source.item_bytes;
  const Code mask = low_bits(~Code{0}, format->magnitude_bits());
  Code peak = 0;
  std::size_t line = 0;
  for_each_run(by_columns ? transposed(source) : source, heartbeat,
               [&](std::size_t row, std::size_t first, std::span<Code> run) {
                 for (std::size_t i = 0; i < run.size(); ++i) {
                   if ((run[i] & mask) <= peak) continue;
                   peak = run[i] & mask;
                   line = by_columns ? first + i : row % height;
                 }
               });
  return peak <= format->max_finite_magnitude() ? std::optional(line) : std::nullopt;
}

}  // namespace

Quantised quantise_lines(const Array& source, std::vector<std::size_t> lines,
                         QuantiseRequest request, const Heartbeat& heartbeat) {
  using enum ScaleRecipe::Group;
  if (lines.empty()) return quantise(source, request, heartbeat);
  const ScaleRecipe& recipe = recipe_for(request);
  const bool is_fp8 = recipe.family == ScaleRecipe::Family::kFp8;
  const std::size_t height = source.shape[source.shape.size() - 2];
  std::size_t side = 1;  // rows that share a scale
  if (auto& given = request.scales) {
    if (std::ranges::equal(std::span(given->shape).first(given->shape.size() - 1),
                           std::span(source.shape).first(source.shape.size() - 1))) {
      given = picked_lines(*given, lines);
    } else if (!is_fp8 || given->size() > 1) {
      return quantise(source, request, heartbeat);
    }
  } else if (is_fp8 ? recipe.group == kTensor : recipe.factor_for != nullptr && !request.factor) {
    // With the peak among them, the rows have the whole array's factor.
    const auto line = line_of_peak(source, heartbeat);
    if (!line) return quantise(source, request, heartbeat);
    lines.push_back(*line);
  } else if (recipe.group == kSquare) {
    side = kSideOfASquare;
  }

  std::vector<std::size_t> groups;
  std::ranges::sort(lines);
  for (const std::size_t line : lines) {
    if (groups.empty() || groups.back() != line / side) groups.push_back(line / side);
  }
  lines.clear();
  for (const std::size_t group : groups) {
    for (std::size_t line = group * side; line < std::min((group + 1) * side, height); ++line)
      lines.push_back(line);
  }
  Quantised result = quantise(picked_lines(source, lines), request, heartbeat);
  result.elements = spread_lines(result.elements, lines, height);
  Array& scales = is_fp8 && result.factor ? *result.factor : result.scales;
  if (!scales.shape.empty()) scales = spread_lines(scales, groups, parts_in(height, side));
  result.divisor.reset();
  return result;
}

}  // namespace mmalab
