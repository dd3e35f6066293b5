#include "matrix/scaling/recipes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "model/blocks/convert.h"
#include "model/blocks/value.h"

namespace mmalab {
namespace {

using Context = ScaleRecipe::Context;
using enum ScaleRecipe::Family;
using enum ScaleRecipe::Group;

constexpr float kLargestFloat = std::numeric_limits<float>::max();
constexpr float kFloatNan = std::numeric_limits<float>::quiet_NaN();

// To nearest even, and clamped.
float nearest_in(const Format& format, float x) {
  const Format& fp32 = fp32_format();
  if (std::isnan(x)) return x;
  return static_cast<float>(
      to_double(format, convert(std::bit_cast<std::uint32_t>(x), fp32, format,
                                Rounding::kNearestEven, Overflow::kSatFinite)));
}

int ceil_log2(float x) {
  return std::ilogb(x) + (std::ldexp(1.0F, std::ilogb(x)) < x ? 1 : 0);
}

// MX: the scale 2^k. kExponent gives k for a peak that is finite and not zero.
template <int (*kExponent)(float, const Context&)>
float power_of_two(float peak, const Context& c) {
  if (!std::isfinite(peak)) return kFloatNan;
  const int least = c.scale.min_exponent();
  return std::ldexp(
      1.0F, peak == 0 ? least : std::clamp(kExponent(peak, c), least, c.scale.max_exponent()));
}

int floor_exponent(float peak, const Context& c) {
  return std::ilogb(peak) - c.element.max_exponent();
}

int ceil_exponent(float peak, const Context& c) {
  return ceil_log2(peak) - c.element.max_exponent();
}

int rceil_exponent(float peak, const Context& c) {
  const float ideal = peak * (1 / c.top);
  return ideal == 0 ? c.scale.min_exponent() : ceil_log2(ideal);
}

// In fp32, the logarithm of a number just above a power of two is whole.
int rceil_log_exponent(float peak, const Context& c) {
  const float ideal = peak / c.top;
  if (ideal == 0) return c.scale.min_exponent();
  return static_cast<int>(std::ceil(static_cast<float>(std::log2(double{ideal}))));
}

// The peak rounded to the element's precision, with ties away from zero.
float even_scale(float peak, const Context& c) {
  if (peak == 0 || !std::isfinite(peak)) return power_of_two<floor_exponent>(peak, c);
  const double half_step = std::ldexp(1.0, std::ilogb(peak) - c.element.precision());
  const int exponent = std::ilogb(peak + half_step);
  return power_of_two<floor_exponent>(std::ldexp(1.0F, exponent), c);
}

double exact_quotient(double x, float scale, const Context& c) {
  return scale == 0 && std::isfinite(x) ? std::copysign(0.0, x) : x / (double{scale} * c.factor);
}

double fp32_quotient(double x, float d, const Context& /*c*/) {
  return static_cast<float>(x) / d;
}

double times_reciprocal(double x, float d, const Context& /*c*/) {
  return static_cast<float>(x) * (1 / d);
}

double fp32_product(double x, float q, const Context& /*c*/) {
  return static_cast<float>(x) * q;
}

float without_negative_zero(double x) {
  return x == 0 ? 0 : static_cast<float>(x);
}

float peak_over_range(float peak, float range) {
  return peak / range;
}

float torchao_scale(float peak, const Context& c) {
  return nearest_in(c.scale, std::max(peak / c.top / c.factor, 0x1p-6F));
}

double torchao_element(double x, float scale, const Context& c) {
  return static_cast<float>(x) * (1 / c.factor / scale);
}

float torchao_factor(float peak, const Context& c) {
  return c.input.bits() == 16 && !c.input.is_integer() ? nearest_in(c.input, peak / c.top)
                                                       : peak / c.top;
}

float torchao_training_factor(float peak, const Context& c) {
  return static_cast<float>(c.top / std::max(double{peak}, 1e-12));
}

float deepgemm_factor(float peak, const Context& c) {
  return std::max(peak, 1e-4F) / c.top;
}

float deepgemm_power(float peak, const Context& c) {
  return std::isfinite(peak) ? std::ldexp(1.0F, ceil_log2(deepgemm_factor(peak, c))) : peak;
}

constexpr auto kScaleRecipes = std::to_array<ScaleRecipe>({
    {"mx-floor", kMx, power_of_two<floor_exponent>, exact_quotient},
    {"mx-rceil", kMx, power_of_two<rceil_exponent>, exact_quotient},
    {"mx-even", kMx, even_scale, exact_quotient},
    {"mx-ceil", kMx, power_of_two<ceil_exponent>, exact_quotient},
    {"mx-rceil-v018", kMx, power_of_two<rceil_log_exponent>,
     [](double x, float scale, const Context& c) {
       return std::ilogb(scale) == c.scale.min_exponent() ? x : exact_quotient(x, scale, c);
     }},

    {"nvfp4", kNvfp4,
     [](float peak, const Context& c) { return nearest_in(c.scale, peak / c.top / c.factor); },
     exact_quotient, peak_over_range},
    {"nvfp4-torchao", kNvfp4, torchao_scale, torchao_element, peak_over_range},
    {"nvfp4-torchao-single", kNvfp4, torchao_scale, torchao_element},
    {"nvfp4-modelopt", kNvfp4,
     [](float peak, const Context& c) {
       const float ideal = peak / (c.top * c.factor);
       return ideal == 0 ? 1 : nearest_in(c.scale, std::max(ideal, 0x1p-9F));
     },
     [](double x, float scale, const Context& c) -> double {
       return without_negative_zero(x) / (scale * c.factor);
     },
     peak_over_range},
    {"nvfp4-te", kNvfp4,
     [](float peak, const Context& c) {
       return nearest_in(c.scale, peak * (c.factor * (1 / c.top)));
     },
     [](double x, float scale, const Context& c) -> double {
       return without_negative_zero(x) * std::min(1 / (scale * (1 / c.factor)), kLargestFloat);
     },
     [](float peak, float range) { return peak == 0 ? 1 : std::min(range / peak, kLargestFloat); },
     true},
    {"nvfp4-compressed-tensors", kNvfp4,
     [](float peak, const Context& c) {
       const float scale = nearest_in(c.scale, c.factor * (peak / c.top));
       return scale == 0 ? 0x1p-3F : scale;
     },
     [](double x, float scale, const Context& c) -> double {
       return static_cast<float>(x) / (scale / c.factor);
     },
     [](float peak, float range) { return 1 / peak * range; }, true},

    {"fp8-torchao-tensor", kFp8, torchao_factor, fp32_quotient},
    {"fp8-torchao-row", kFp8, torchao_factor, fp32_quotient, nullptr, false, kRow},
    {"fp8-torchao-train-tensor", kFp8, torchao_training_factor, fp32_product, nullptr, true},
    {"fp8-torchao-train-row", kFp8, torchao_training_factor, fp32_product, nullptr, true, kRow},
    {"fp8-te-tensor", kFp8,
     [](float peak, const Context& c) {
       return peak == 0 || !std::isfinite(peak) ? 1 : c.top / peak;
     },
     fp32_product, nullptr, true},
    {"fp8-vllm-tensor", kFp8, [](float peak, const Context& c) { return peak / c.top; },
     times_reciprocal},
    {"fp8-vllm-row", kFp8,
     [](float peak, const Context& c) { return std::max(peak / c.top, 1 / (c.top * 512)); },
     fp32_quotient, nullptr, false, kRow},
    {"fp8-deepgemm-1x128", kFp8, deepgemm_factor, times_reciprocal, nullptr, false, kRunOfRow},
    {"fp8-deepgemm-128x128", kFp8, deepgemm_factor, times_reciprocal, nullptr, false, kSquare},
    {"fp8-deepgemm-1x128-pow2", kFp8, deepgemm_power, times_reciprocal, nullptr, false, kRunOfRow},
    {"fp8-deepgemm-128x128-pow2", kFp8, deepgemm_power, times_reciprocal, nullptr, false, kSquare},
    {"fp8-deepseek-1x128", kFp8, deepgemm_factor, fp32_quotient, nullptr, false, kRunOfRow},
});

}  // namespace

std::span<const ScaleRecipe> scale_recipes() {
  return kScaleRecipes;
}

const char* usual_scale(const ScaleRecipe& recipe) {
  return recipe.family == kMx ? "ue8m0/32" : recipe.family == kNvfp4 ? "ue4m3/16" : "";
}

const ScaleRecipe& recipe_named(std::string_view name) {
  const std::string lower = lower_case(trim(name));
  for (const ScaleRecipe& recipe : kScaleRecipes) {
    if (recipe.name == lower || recipe.name == "mx-" + lower) return recipe;
  }
  throw Error("unknown recipe ", quoted_text(name), "; give one of ",
              join(names_in(kScaleRecipes)));
}

}  // namespace mmalab
