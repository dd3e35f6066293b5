#include "identify/cause/symptom.h"

#include <cmath>

#include "model/blocks/decode.h"
#include "model/blocks/value.h"

namespace mmalab {
namespace {

bool is_at_range_end(const Format& format, Code code) {
  if (format.is_integer()) {
    return format.is_signed && (code == format.sign_mask() || code == format.sign_mask() - 1);
  }
  return low_bits(code >> format.padding_bits, format.magnitude_bits()) >=
         format.max_finite_magnitude();
}

long double last_place(const Format& format, Code code) {
  return std::ldexp(1.0L, decode(format, code).exponent - format.frac_bits);
}

// c and the products, by their sizes alone.
struct TermSizes {
  bool has_special = false;
  int non_zero = 0;
  long double largest = 0;
  // How far a wrong reading of the subnormal operands could move the sum.
  long double subnormal_reach = 0;

  void add(std::span<const std::pair<const Format*, Code>> factors) {
    long double size = 1;
    long double reach = 1;
    bool has_subnormal = false;
    for (const auto& [format, code] : factors) {
      const long double value = std::abs(to_double(*format, code));
      const bool is_subnormal = is_subnormal_code(*format, code);
      has_special |= !decode(*format, code).is_finite();
      has_subnormal |= is_subnormal;
      size *= value;
      reach *= is_subnormal ? std::ldexp(2.0L, format->min_exponent()) : value;
    }
    non_zero += size != 0 ? 1 : 0;
    largest = std::max(largest, size);
    subnormal_reach += has_subnormal ? reach : 0;
  }
};

TermSizes sizes_of(const Unit& unit, const Dot& dot) {
  TermSizes sizes;
  std::vector<std::pair<const Format*, Code>> factors{{&unit.c_format(), dot.c}};
  sizes.add(factors);
  for (std::size_t k = 0; k < dot.a.size(); ++k) {
    factors = {{&unit.a, dot.a[k]}, {&unit.b, dot.b[k]}};
    for (const auto* scales : {&dot.scale_a, &dot.scale_b}) {
      if (!unit.scale || scales->empty()) continue;
      factors.emplace_back(&unit.scale->format, (*scales)[k / unit.scale->lanes]);
    }
    sizes.add(factors);
  }
  return sizes;
}

}  // namespace

Symptom symptom_of(const Unit& unit, const Dot& dot, const Expected& expected, Code computed) {
  const Format& format = unit.acc;
  const TermSizes terms = sizes_of(unit, dot);
  const Code wanted = expected.nearest_to(format, computed);
  const auto either = [&](auto holds) { return holds(wanted) || holds(computed); };

  if (terms.has_special || expected.match == Expected::Match::kAnyNan ||
      either([&](Code d) { return decode(format, d).kind == Kind::kNan; })) {
    return Symptom::kSpecialValues;
  }
  const auto distance = ulp_distance(format, wanted, computed);
  if (distance == 0U) return Symptom::kSignOfZero;
  if (distance != 1U && either([&](Code d) { return is_at_range_end(format, d); })) {
    return Symptom::kOverflow;
  }
  const long double difference =
      std::abs(static_cast<long double>(to_double(format, wanted)) - to_double(format, computed));
  if (difference < terms.subnormal_reach ||
      either([&](Code d) { return is_subnormal_code(format, d); })) {
    return Symptom::kSubnormals;
  }
  if (distance == 1U || (distance == 2U && either([&](Code d) {
                           return !decode(format, d).is_zero() &&
                                  difference == last_place(format, d);
                         }))) {
    return Symptom::kLastPlace;
  }
  if (terms.non_zero == 1 && decode(unit.c_format(), dot.c).is_zero())
    return Symptom::kSingleProduct;
  if (difference > terms.largest && std::abs(to_double(format, wanted)) > 2 * terms.largest)
    return Symptom::kLostCarry;
  if (terms.non_zero > 1 &&
      either([&](Code d) { return std::abs(to_double(format, d)) < terms.largest / 2; })) {
    return Symptom::kCancellation;
  }
  return Symptom::kOther;
}

}  // namespace mmalab
