#include "matrix/gemm/working_arithmetic.h"

#include <bit>
#include <cmath>

#include "model/blocks/convert.h"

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

// A cast to nearest even of the values that are normal, and below the top binade, in both formats.
// Their magnitude codes differ by a shift and a bias alone.
class PlainCast {
 public:
  PlainCast(const Format& from, const Format& to, Rounding mode) {
    if (from.is_integer()) return;
    const int least = std::max(from.min_exponent(), to.min_exponent());
    const int top = std::min(from.max_exponent(), to.max_exponent());
    if (mode != Rounding::kNearestEven || !from.is_signed || !to.is_signed || to.frac_bits == 0 ||
        least >= top) {
      return;
    }
    from_sign_ = from.sign_mask();
    to_sign_ = to.sign_mask();
    from_padding_ = from.padding_bits;
    to_padding_ = to.padding_bits;
    from_least_ = static_cast<Code>(least + from.bias) << from.frac_bits;
    to_least_ = static_cast<Code>(least + to.bias) << to.frac_bits;
    span_ = static_cast<Code>(top - least) << from.frac_bits;
    lost_bits_ = std::max(from.frac_bits - to.frac_bits, 0);
    new_bits_ = std::max(to.frac_bits - from.frac_bits, 0);
  }

  // Returns false, and leaves the code, if it is not such a value.
  bool apply(Code& code) const {
    Code steps = ((code & ~from_sign_) >> from_padding_) - from_least_;
    if (steps >= span_) return false;
    if (lost_bits_ > 0) steps += (Code{1} << (lost_bits_ - 1)) - 1 + (steps >> lost_bits_ & 1);
    const Code magnitude = to_least_ + (steps >> lost_bits_ << new_bits_);
    code = ((code & from_sign_) != 0 ? to_sign_ : 0) | magnitude << to_padding_;
    return true;
  }

 private:
  Code from_sign_ = 0;
  Code to_sign_ = 0;
  int from_padding_ = 0;
  int to_padding_ = 0;
  Code from_least_ = 0;
  Code to_least_ = 0;
  Code span_ = 0;
  int lost_bits_ = 0;
  int new_bits_ = 0;
};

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
  const auto passes = [=](Code code) { return (code & magnitude) < passes_below; };
  if (std::ranges::all_of(codes, passes)) return;
  const PlainCast plain(from, to, mode);
  for (Code& code : codes) {
    if (passes(code) || plain.apply(code)) continue;
    const auto term = decode(from, code);
    code = term.kind == Kind::kNan ? nan : encode(encoder, round(rounder, term));
  }
}

}  // namespace mmalab
