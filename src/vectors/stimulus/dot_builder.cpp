#include "vectors/stimulus/dot_builder.h"

#include <numeric>

#include "model/blocks/decode.h"
#include "support/counts.h"

namespace mmalab {
namespace {

ExponentRange unscaled_range(const Unit& unit) {
  return finite_range(unit.a) + finite_range(unit.b);
}

// Of a product's scales together.
ExponentRange scales_range(const BlockScale& scale) {
  const ExponentRange one = finite_range(scale.format);
  return scale.operands == Scaled::kBoth ? one + one : one;
}

// The exponents of x that leave one in y's range to make up `exponent`.
ExponentRange first_factor_range(ExponentRange x, ExponentRange y, int exponent) {
  return x & ExponentRange{exponent - y.high, exponent - y.low};
}

}  // namespace

ExponentRange product_range(const Unit& unit) {
  if (!unit.scale) return unscaled_range(unit);
  return unscaled_range(unit) + scales_range(*unit.scale);
}

DotBuilder::DotBuilder(const Unit& unit, int depth, RandomStream& random)
    : unit_(unit), random_(random) {
  dot_.a.resize(depth);
  dot_.b.resize(depth);
  confine(0, depth);
  if (!unit.scale) return;
  const int scales = parts_in(depth, unit.scale->lanes);
  for (auto* codes : scale_lists()) codes->assign(scales, code_near(unit.scale->format, false, 0));
  scale_exponents_.resize(scales);
}

std::vector<std::vector<Code>*> DotBuilder::scale_lists() {
  std::vector<std::vector<Code>*> lists;
  if (unit_.scale && unit_.scale->scales_a()) lists.push_back(&dot_.scale_a);
  if (unit_.scale && unit_.scale->scales_b()) lists.push_back(&dot_.scale_b);
  return lists;
}

void DotBuilder::confine(int first, int count) {
  free_.resize(count);
  std::iota(free_.begin(), free_.end(), first);
}

bool DotBuilder::add_product(const TermSpec& term) {
  const auto lane = take_lane(term.exponent);
  if (lane) set_product(*lane, term);
  return lane.has_value();
}

bool DotBuilder::add_c(const TermSpec& term) {
  if (has_c_) return false;
  const Format& format = unit_.c_format();
  dot_.c =
      code_near(format, term.negative, term.exponent, draw_fraction(format, term.pattern, random_));
  has_c_ = true;
  return true;
}

bool DotBuilder::add(const TermSpec& term) {
  const bool fits_c = finite_range(unit_.c_format()).holds(term.exponent);
  const bool fits_lane = product_range(unit_).holds(term.exponent) && !free_.empty();
  if (fits_c && (!fits_lane || random_.one_in(4)) && add_c(term)) return true;
  return add_product(term);
}

void DotBuilder::add_far_apart(const TermSpec& small, const TermSpec& large) {
  const auto lane = take_lane(small.exponent);
  if (!lane) return;
  const int scale = scale_exponent(*lane, small, unscaled_range(unit_).low);
  set_product(*lane, small);
  const int piece = std::min(large.exponent, scale + unscaled_range(unit_).high);
  constexpr int kMostDoublings = 7;
  for (int count = 1 << std::min(large.exponent - piece, kMostDoublings); count > 0; --count) {
    add_product({piece, large.negative});
  }
}

bool DotBuilder::add_cancelling_pair(const TermSpec& term) {
  const auto lane = take_lane(term.exponent);
  if (!lane) return false;
  const bool fits_c = !has_c_ && finite_range(unit_.c_format()).holds(term.exponent);
  if (fits_c && (free_.empty() || random_.one_in(4))) {
    set_product(*lane, {term.exponent, term.negative});
    return add_c({term.exponent, !term.negative});
  }
  set_product(*lane, term);
  const auto twin = take_lane(term.exponent);
  if (!twin) return false;
  if (unit_.scale) {
    const int from = *lane / unit_.scale->lanes;
    const int to = *twin / unit_.scale->lanes;
    for (auto* codes : scale_lists()) (*codes)[to] = (*codes)[from];
    scale_exponents_[to] = scale_exponents_[from];
  }
  dot_.a[*twin] = negated_code(unit_.a, dot_.a[*lane]);
  dot_.b[*twin] = unit_.a.is_signed ? dot_.b[*lane] : negated_code(unit_.b, dot_.b[*lane]);
  return true;
}

std::optional<int> DotBuilder::take_lane(int exponent) {
  if (free_.empty()) return std::nullopt;
  int index = random_.between(0, free_lanes() - 1);
  // Prefer a lane whose scales are still open, or already suit the exponent.
  for (int tries = unit_.scale ? 6 : 0; tries > 0; --tries) {
    const auto scale = scale_exponents_[free_[index] / unit_.scale->lanes];
    if (!scale || unscaled_range(unit_).holds(exponent - *scale)) break;
    index = random_.between(0, free_lanes() - 1);
  }
  const int lane = free_[index];
  free_[index] = free_.back();
  free_.pop_back();
  return lane;
}

void DotBuilder::set_product(int lane, const TermSpec& term) {
  const int exponent = term.exponent - scale_exponent(lane, term);
  set_factors(unit_.a, unit_.b, {exponent, term.negative, term.pattern}, dot_.a[lane],
              dot_.b[lane]);
}

void DotBuilder::set_factors(const Format& x, const Format& y, const TermSpec& term, Code& x_code,
                             Code& y_code) {
  const int exponent = (finite_range(x) + finite_range(y)).clamp(term.exponent);
  // A subnormal factor hides the product's size from its nominal exponent, so it is the exception.
  ExponentRange choices = first_factor_range(normal_range(x), normal_range(y), exponent);
  if (choices.empty() || random_.one_in(16)) {
    choices = first_factor_range(finite_range(x), finite_range(y), exponent);
  }
  const int x_exponent = random_.between(choices.low, choices.high);
  const bool x_negative = x.is_signed && (y.is_signed ? random_.one_in(2) : term.negative);
  x_code = code_near(x, x_negative, x_exponent, draw_fraction(x, term.pattern, random_));
  y_code = code_near(y, x_negative != term.negative, exponent - x_exponent,
                     draw_fraction(y, term.pattern, random_));
}

int DotBuilder::scale_exponent(int lane, const TermSpec& term, std::optional<int> own_exponent) {
  if (!unit_.scale) return 0;
  const int index = lane / unit_.scale->lanes;
  if (const auto chosen = scale_exponents_[index]) return *chosen;
  const Format& format = unit_.scale->format;
  const ExponentRange own = normal_range(unit_.a) + normal_range(unit_.b);
  if (!own_exponent)
    own_exponent = random_.one_in(2) ? own.high : random_.between(own.low, own.high);
  const int exponent = scales_range(*unit_.scale).clamp(term.exponent - *own_exponent);
  if (unit_.scale->operands == Scaled::kBoth) {
    set_factors(format, format, {exponent, false, term.pattern}, dot_.scale_a[index],
                dot_.scale_b[index]);
  } else {
    (*scale_lists().front())[index] =
        code_near(format, false, exponent, draw_fraction(format, term.pattern, random_));
  }
  scale_exponents_[index] = exponent;
  return exponent;
}

DotBuilder::ExactSum DotBuilder::sum_of_products() const {
  // Exact down to this many bits below the largest product's last one, which is beyond any c.
  constexpr int kWindow = 192;
  const auto product = [&](std::size_t lane) {
    ExactSum value{.magnitude = 1};
    const auto times = [&](const Format& format, Code code) {
      const auto factor = decode(format, code);
      value.negative = value.negative != factor.negative;
      value.magnitude = value.magnitude * factor.significand;
      value.low_exponent += factor.exponent - format.frac_bits;
    };
    times(unit_.a, dot_.a[lane]);
    times(unit_.b, dot_.b[lane]);
    for (const auto* codes : {&dot_.scale_a, &dot_.scale_b}) {
      if (unit_.scale && !codes->empty())
        times(unit_.scale->format, (*codes)[lane / unit_.scale->lanes]);
    }
    return value;
  };
  std::optional<int> low;
  Wide totals[2];
  for (std::size_t lane = 0; lane < dot_.a.size(); ++lane) {
    if (dot_.a[lane] == 0) continue;
    const ExactSum term = product(lane);
    if (term.magnitude == 0) continue;
    const int old_low = low.value_or(term.low_exponent - kWindow);
    const int new_low = std::max(old_low, term.low_exponent - kWindow);
    if (new_low > old_low) {
      for (Wide& total : totals) total = shift_right(total, new_low - old_low);
    }
    const int lift = term.low_exponent - new_low;
    totals[term.negative ? 1 : 0] +=
        lift >= 0 ? shift_left(term.magnitude, lift) : shift_right(term.magnitude, -lift);
    low = new_low;
  }
  const bool negative = totals[1] > totals[0];
  return {negative, negative ? totals[1] - totals[0] : totals[0] - totals[1], low.value_or(0)};
}

std::optional<int> DotBuilder::sum_exponent() const {
  const ExactSum sum = sum_of_products();
  if (sum.magnitude == 0) return std::nullopt;
  return sum.low_exponent + bit_length(sum.magnitude) - 1;
}

void DotBuilder::cancel_with_c() {
  ExactSum sum = sum_of_products();
  sum.negative = !sum.negative;
  set_c(sum);
}

void DotBuilder::round_off_with_c(int exponent) {
  ExactSum excess = sum_of_products();
  excess.negative = !excess.negative;
  excess.magnitude = low_bits(excess.magnitude, std::max(exponent - excess.low_exponent, 0));
  set_c(excess);
}

void DotBuilder::set_c(const ExactSum& value) {
  const int length = bit_length(value.magnitude);
  if (length == 0) return;
  const Wide fraction = shift_right(shift_left(value.magnitude, 64), length - 1);
  dot_.c = code_near(unit_.c_format(), value.negative, value.low_exponent + length - 1,
                     low_word(fraction));
  has_c_ = true;
}

}  // namespace mmalab
