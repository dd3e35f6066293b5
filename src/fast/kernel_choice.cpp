// Which units the two tuned kernels can run.
#include "fast/float_kernel.h"
#include "fast/ieee_kernel.h"
#include "model/blocks/holds.h"
#include "model/blocks/multiply.h"
#include "model/blocks/round.h"

namespace mmalab {
namespace {

// An operand as the kernels see it: times its scale.
WireType scaled_type(const Unit& unit, const Format& format) {
  const WireType type = decoded_type(format);
  return unit.scale ? Multiplier{type, decoded_type(unit.scale->format)}.output_type() : type;
}

WireType product_type(const Unit& unit) {
  return Multiplier{scaled_type(unit, unit.a), scaled_type(unit, unit.b)}.output_type();
}

// The kernel has AMD's merge alone, and groups of evenly spaced lanes.
std::optional<FloatKernel> with_groups(FloatKernel kernel, const Unit& unit) {
  constexpr int kMergeBits = FloatKernel::kMergeBits;
  constexpr int kNeverDropped = 255;
  const auto groups = unit.lanes_of_groups();
  const std::vector<int>& first = groups.front();
  kernel.groups = static_cast<int>(groups.size());
  kernel.group_step = groups.size() > 1 ? groups[1].front() : 0;
  kernel.lane_step = first.size() > 1 ? first[1] : 1;
  kernel.c_drop = std::min(unit.c_drop.value_or(kNeverDropped), kNeverDropped);
  if (unit.merge_bits != kMergeBits || unit.c_bits != kMergeBits || unit.sum_bits != 32 ||
      unit.normalise_bits != 31 || unit.merge_rounding != Rounding::kDown ||
      unit.rounding != Rounding::kNearestEven || kernel.frac_bits != kFp32FracBits ||
      unit.exponent_floor || kernel.window > kMergeBits ||
      unit.n_fma > 1 << (31 - product_type(unit).int_bits - kMergeBits) ||
      kernel.groups > FloatKernel::kMostGroups) {
    return std::nullopt;
  }
  for (int group = 0; group < kernel.groups; ++group) {
    if (groups[group].size() != first.size()) return std::nullopt;
    for (int i = 0; i < std::ssize(first); ++i) {
      if (groups[group][i] != group * kernel.group_step + i * kernel.lane_step) return std::nullopt;
    }
  }
  return kernel;
}

}  // namespace

std::optional<IeeeKernel> ieee_kernel_for(const Unit& unit) {
  const Format fp32 = format_named("fp32");
  const Format fp64 = format_named("fp64");
  if ((unit.acc != fp32 && unit.acc != fp64) || unit.rounding != Rounding::kNearestEven ||
      unit.keep.value_or(unit.acc.frac_bits) < unit.acc.frac_bits ||
      (unit.overflow != Overflow::kInfinity && unit.overflow != Overflow::kSatNone) ||
      !holds_finite_values_of(unit.acc, unit.c_format()) || (unit.c && unit.flush_inputs)) {
    return std::nullopt;
  }
  if (unit.wiring == Wiring::kPairwise && unit.acc == fp32 &&
      holds_finite_values_of(fp64, product_type(unit))) {
    return IeeeKernel{IeeeKernel::Shape::kTree32, unit.n_fma,         unit.flush_inputs,
                      unit.flush_products,        unit.flush_outputs, unit.signed_zero};
  }
  const bool is_plain_fma = unit.wiring == Wiring::kExact && unit.n_fma == 1 &&
                            unit.c_place == CPlace::kWithProducts && !unit.flush_inputs &&
                            !unit.flush_products && !unit.flush_outputs && !unit.product_overflow;
  if (!is_plain_fma || !holds_finite_values_of(unit.acc, scaled_type(unit, unit.a)) ||
      !holds_finite_values_of(unit.acc, scaled_type(unit, unit.b))) {
    return std::nullopt;
  }
  return IeeeKernel{
      .shape = unit.acc == fp32 ? IeeeKernel::Shape::kFma32 : IeeeKernel::Shape::kFma64,
      .signed_zero = unit.signed_zero};
}

std::optional<FloatKernel> float_kernel_for(const Unit& unit) {
  constexpr int kWidestWindow = 26;
  constexpr int kLowestExponent = -99;  // below every term that the kernel accepts
  constexpr int kHighestFloor = 60;
  const bool is_grouped = unit.wiring == Wiring::kGrouped;
  if ((unit.wiring != Wiring::kFused && !is_grouped) || !unit.fraction_bits ||
      *unit.fraction_bits > kWidestWindow || unit.align_rounding != Rounding::kTowardZero ||
      unit.sticky || unit.carry_bits || unit.normalise_products ||
      unit.c_place != CPlace::kWithProducts || unit.signed_zero ||
      unit.exponent_floor.value_or(0) > kHighestFloor) {
    return std::nullopt;
  }
  const WireType product = product_type(unit);
  const Grid grid = grid_of(unit.acc, unit.keep.value_or(unit.acc.frac_bits));
  const bool has_fp32_range = grid.min_exponent == -126 && grid.max_exponent == 127;
  const bool has_range_rules =
      unit.flush_inputs || unit.flush_products || unit.flush_outputs || unit.product_overflow;
  // A narrow grid is reached by rounding to odd in fp32 first, which needs two more bits.
  const bool is_fp32 = has_fp32_range && grid.frac_bits == 23;
  const bool is_narrow = grid.frac_bits >= 1 && grid.frac_bits <= 21 && grid.min_exponent >= -126 &&
                         grid.min_exponent <= 0 && grid.max_exponent > 0 &&
                         grid.max_exponent <= 127;
  const bool has_mode =
      unit.rounding == Rounding::kTowardZero || unit.rounding == Rounding::kNearestEven;
  if (unit.acc.precision() > 24 || product.width() > 24 || product.int_bits > 4 ||
      !(is_fp32 || is_narrow) || !has_mode || (has_range_rules && !has_fp32_range)) {
    return std::nullopt;
  }
  const int window = *unit.fraction_bits;
  const FloatKernel kernel{
      .lanes = unit.n_fma,
      .window = window,
      .floor = std::max(unit.exponent_floor.value_or(kLowestExponent), kLowestExponent),
      .safe_lanes = std::min(1 << (31 - product.int_bits - window), kMostLanes),
      .rounding = unit.rounding,
      .frac_bits = grid.frac_bits,
      .min_exponent = grid.min_exponent,
      .max_exponent = grid.max_exponent};
  return is_grouped ? with_groups(kernel, unit) : kernel;
}

}  // namespace mmalab
