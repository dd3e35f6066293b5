// Which units the two tuned kernels can run.
#include "blocks/multiply.h"
#include "blocks/round.h"
#include "fast/float_kernel.h"
#include "fast/ieee_kernel.h"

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

bool is_held_by(const WireType& type, const Format& format) {
  return type.width() <= format.precision() &&
         type.max_exponent + type.int_bits - 1 <= format.max_exponent() &&
         type.min_exponent - type.frac_bits >= format.min_exponent() - format.frac_bits;
}

}  // namespace

std::optional<IeeeKernel> ieee_kernel_for(const Unit& unit) {
  const Format fp32 = format_named("fp32");
  const Format fp64 = format_named("fp64");
  if ((unit.acc != fp32 && unit.acc != fp64) || unit.rounding != Rounding::kNearestEven ||
      unit.keep.value_or(unit.acc.frac_bits) < unit.acc.frac_bits ||
      (unit.overflow != Overflow::kInfinity && unit.overflow != Overflow::kSatNone) ||
      !is_held_by(decoded_type(unit.c_format()), unit.acc) || (unit.c && unit.flush_inputs)) {
    return std::nullopt;
  }
  if (unit.wiring == Wiring::kPairwise && unit.acc == fp32 &&
      is_held_by(product_type(unit), fp64)) {
    return IeeeKernel{IeeeKernel::Shape::kTree32, unit.n_fma,         unit.flush_inputs,
                      unit.flush_products,        unit.flush_outputs, unit.signed_zero};
  }
  const bool is_plain_fma = unit.wiring == Wiring::kExact && unit.n_fma == 1 &&
                            unit.c_place == CPlace::kWithProducts && !unit.flush_inputs &&
                            !unit.flush_products && !unit.flush_outputs && !unit.product_overflow;
  if (!is_plain_fma || !is_held_by(scaled_type(unit, unit.a), unit.acc) ||
      !is_held_by(scaled_type(unit, unit.b), unit.acc)) {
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
  if (unit.wiring != Wiring::kFused || !unit.fraction_bits || *unit.fraction_bits > kWidestWindow ||
      unit.align_rounding != Rounding::kTowardZero || unit.sticky || unit.carry_bits ||
      unit.normalise_products || unit.c_place != CPlace::kWithProducts || unit.signed_zero ||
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
  if (unit.acc.precision() > 24 || product.width() > 24 || product.int_bits > 4 || !(is_fp32 || is_narrow) || !has_mode ||
      (has_range_rules && !has_fp32_range)) {
    return std::nullopt;
  }
  const int window = *unit.fraction_bits;
  return FloatKernel{
      .lanes = unit.n_fma,
      .window = window,
      .floor = std::max(unit.exponent_floor.value_or(kLowestExponent), kLowestExponent),
      .safe_lanes = std::min(1 << (31 - product.int_bits - window), kMostLanes),
      .rounding = unit.rounding,
      .frac_bits = grid.frac_bits,
      .min_exponent = grid.min_exponent,
      .max_exponent = grid.max_exponent};
}

}  // namespace mmalab
