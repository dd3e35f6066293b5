#include "bounds/tolerance.h"

#include "vectors/explain/outcome.h"
#include "vectors/values/read_value.h"

namespace mmalab {

Tolerance tolerance_of(const ErrorBound& bound) {
  return {bound.relative.total().value(), bound.absolute.total().value(), bound.safe_exponent};
}

bool Tolerance::admits(const ErrorBound& bound) const {
  const Tolerance other = tolerance_of(bound);
  return !(relative < other.relative) && !(absolute < other.absolute) &&
         (!other.safe_exponent || (safe_exponent && safe_exponent <= other.safe_exponent));
}

std::optional<Expected> Tolerance::interval_for(const Unit& unit, const Dot& dot) const {
  Real exact(unit.c_format(), dot.c);
  Real size = exact.abs();
  for (std::size_t k = 0; k < dot.a.size(); ++k) {
    const Real product = exact_product(unit, dot, k);
    exact = exact + product;
    size = size + product.abs();
  }
  if (!size.is_finite() || (safe_exponent && power_of_two(*safe_exponent) < size))
    return std::nullopt;
  const Real slack = relative * size + absolute;
  const auto inward = [&](const Real& end, Rounding mode) {
    return round_into(end, unit.acc, {mode, Overflow::kSatFinite}).code;
  };
  return Expected{Expected::Match::kInterval, inward(exact - slack, Rounding::kUp),
                  inward(exact + slack, Rounding::kDown)};
}

}  // namespace mmalab
