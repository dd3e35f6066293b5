#include "matrix/verify/claim.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "model/blocks/value.h"

namespace mmalab {

Claim::Claim(const Array& values, const Shape& d_shape) : values_(values) {
  Shape lengths = d_shape;
  std::erase(lengths, 1);
  if (values.printing && !values.printing->shape.empty()) {
    Shape stated = values.printing->shape;
    std::erase(stated, 1);
    if (stated != lengths) {
      throw Error(values.name, " is a printout of ", shape_text(values.printing->shape),
                  ", and the product is ", shape_text(d_shape));
    }
  }
  const bool has_gaps = values.printing && !values.printing->gaps.empty();
  bool fits = true;
  for (std::size_t axis = values.shape.size(); fits && axis-- > 0;) {
    const std::size_t shown = values.shape[axis];
    const std::size_t gap = has_gaps ? values.printing->gaps[axis] : 0;
    if (shown == 1 && gap == 0) continue;
    fits = !lengths.empty() && (gap > 0 ? shown <= lengths.back() : shown == lengths.back());
    if (!fits) break;
    axes_.push_back({shown, lengths.back(), gap > 0 ? gap : shown});
    lengths.pop_back();
  }
  if (!fits || !lengths.empty()) {
    throw Error(values.name, has_gaps ? " shows " : " is ", shape_text(values.shape),
                ", and the product is ", shape_text(d_shape));
  }
  if (values.size() == 0) throw Error(values.name, " is empty: there is nothing to verify");
}

std::size_t Claim::moved(std::size_t index, bool into_d) const {
  std::size_t result = 0;
  std::size_t weight = 1;
  for (const Axis& axis : axes_) {
    const std::size_t from = into_d ? axis.shown : axis.length;
    const std::size_t to = into_d ? axis.length : axis.shown;
    const std::size_t place = index % from;
    result += weight * (place < axis.gap ? place : to - (from - place));
    index /= from;
    weight *= to;
  }
  return result;
}

std::optional<std::vector<std::size_t>> Claim::scope(const CheckOptions& options) const {
  if (options.sample == 0U) throw Error("a sample needs at least one element");
  const std::size_t count = std::min(options.sample.value_or(values_.size()), values_.size());
  if (count == values_.size() &&
      std::ranges::all_of(axes_, [](const Axis& axis) { return axis.shown == axis.length; })) {
    return std::nullopt;
  }
  std::vector<std::size_t> flats = sample_of(values_.size(), count, options.seed);
  for (std::size_t& flat : flats) flat = moved(flat, true);
  return flats;
}

Code Claim::at(std::size_t flat) const {
  const std::size_t own = moved(flat, false);
  return values_.at(own / values_.columns(), own % values_.columns());
}

Array Claim::part(std::span<const std::size_t> flats) const {
  ArrayBuilder builder({flats.size()}, values_.format, values_.item_bytes);
  for (std::size_t i = 0; i < flats.size(); ++i) builder.set(i, at(flats[i]));
  Array array = std::move(builder).finish(values_.name);
  array.from_text = values_.from_text;
  array.printing = values_.printing;
  return array;
}

std::vector<std::size_t> sample_within(const std::optional<std::vector<std::size_t>>& scope,
                                       std::size_t total, std::size_t count, std::uint64_t seed) {
  if (!scope) return sample_of(total, count, seed);
  std::vector<std::size_t> part = sample_of(scope->size(), count, seed);
  for (std::size_t& index : part) index = (*scope)[index];
  return part;
}

bool agrees_in_own_digits(double value, double shown) {
  if (value == shown || !std::isfinite(shown) || shown == 0) return value == shown;
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), shown, std::chars_format::scientific).ptr;
  Printing own;
  own.see({text.data(), end});
  // Beside a power of two, the shortest digits need not be the nearest.
  return std::abs(value - shown) < std::pow(10.0, -own.decimals.value_or(0));
}

bool could_be_in(const Format& format, const Array& claimed) {
  if (!claimed.format) return claimed.from_text || claimed.item_bytes >= code_bytes(format);
  if (!claimed.printing || format.is_integer()) return holds_exactly(format, claimed);
  const Format& text = *claimed.format;
  for (std::size_t i = 0; i < claimed.size(); ++i) {
    const Code code = claimed.at(i / claimed.columns(), i % claimed.columns());
    const double shown = to_double(text, code);
    const double nearest = to_double(format, convert(code, text, format));
    if (nearest != shown && decode(text, code).kind != Kind::kNan &&
        !claimed.printing->could_show(nearest, shown) && !agrees_in_own_digits(nearest, shown)) {
      return false;
    }
  }
  return true;
}

}  // namespace mmalab
