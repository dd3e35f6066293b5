#include "gemm/working_arithmetic.h"

#include <bit>
#include <cmath>

#include "blocks/convert.h"

namespace mmalab {
namespace {

// Sets each result[i] to operation(result[i], x[i], y[i]), on the codes' values.
template <typename Operation>
void combine(const Format& working, Codes& result, const Codes& x, const Codes& y,
             const Operation& operation) {
  const auto apply = [&](auto to_value, auto to_code) {
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = to_code(operation(to_value(result[i]), to_value(x[i]), to_value(y[i])));
    }
  };
  if (working.is_integer()) {
    apply([](Code code) { return code; },
          [bits = working.bits()](Code value) { return low_bits(value, bits); });
  } else if (working.bits() == 32) {
    apply([](Code code) { return std::bit_cast<float>(static_cast<std::uint32_t>(code)); },
          [](float value) { return std::bit_cast<std::uint32_t>(value); });
  } else {
    apply([](Code code) { return std::bit_cast<double>(code); },
          [](double value) { return std::bit_cast<Code>(value); });
  }
}

}  // namespace

void add_to(const GemmPlan& plan, Codes& sum, const Codes& x) {
  combine(plan.working, sum, x, x, [](auto total, auto term, auto) { return total + term; });
}

void multiply_by(const GemmPlan& plan, Codes& x, const Codes& factor) {
  combine(plan.working, x, factor, factor, [](auto value, auto by, auto) { return value * by; });
}

void add_product_to(const GemmPlan& plan, Codes& sum, const Codes& x, const Codes& y) {
  combine(plan.working, sum, x, y, [](auto total, auto left, auto right) {
    if constexpr (std::is_integral_v<decltype(total)>) {
      return total + left * right;
    } else {
      return std::fma(left, right, total);
    }
  });
}

void cast_codes(const GemmPlan& plan, Codes& codes, const Format& from, const Format& to,
                Rounding mode, Overflow overflow) {
  if (to.is_integer()) {
    for (Code& code : codes) {
      const auto term = decode(from, code);
      code = encode_integer(to, term.negative, term.significand, false);
    }
    return;
  }
  const Code nan = plan.nan_in(to);
  const Rounder rounder{.input = decoded_type(from),
                        .grid = grid_of(to),
                        .mode = mode,
                        .overflow = overflow,
                        .signed_zero = true};
  const Encoder encoder{rounder.grid.type(), to, to.default_nan()};
  // Finite values pass from the working format to itself as they are.
  const Code passes_below = from == to && to == plan.working ? to.max_finite_magnitude() + 1 : 0;
  const Code magnitude = ~to.sign_mask();
  for (Code& code : codes) {
    if ((code & magnitude) < passes_below) continue;
    const auto term = decode(from, code);
    code = term.kind == Kind::kNan ? nan : encode(encoder, round(rounder, term));
  }
}

}  // namespace mmalab
