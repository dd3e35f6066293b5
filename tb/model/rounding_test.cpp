#include <gtest/gtest.h>

#include "model/blocks/convert.h"
#include "support/random.h"
#include "tb/model/oracle.h"

namespace mmalab {
namespace {

std::vector<Format> p3109_formats(int narrowest, int widest) {
  std::vector<Format> formats;
  for (int width = narrowest; width <= widest; ++width) {
    for (const std::string kind : {"se", "sf", "ue", "uf"}) {
      for (int precision = 1; precision <= width - (kind[0] == 's' ? 1 : 0); ++precision) {
        formats.push_back(format_named(concat("binary", width, "p", precision, kind)));
      }
    }
  }
  return formats;
}

std::vector<Format> small_formats(int widest_p3109) {
  std::vector<Format> formats = p3109_formats(3, widest_p3109);
  for (const Format& format : common_formats()) {
    if (format.bits() <= 8 && !format.is_integer() && format.has_zero) formats.push_back(format);
  }
  return formats;
}

// The value of a magnitude code, as if the format went on for ever, and the step to the next.
std::pair<double, double> value_and_step(const Format& format, Code magnitude) {
  const int field = static_cast<int>(magnitude >> format.frac_bits);
  const Code hidden = Code{1} << format.frac_bits;
  const double step = std::ldexp(1, std::max(field, 1) - format.bias - format.frac_bits);
  return {static_cast<double>(magnitude % hidden + (field > 0 ? hidden : 0)) * step, step};
}

double by_mmalab(double x, const Format& format, Rounding mode, Overflow rule,
                 RandomBits random = {}) {
  static const Format fp64 = format_named("fp64");
  const auto term = decode(fp64, std::bit_cast<Code>(x));
  return to_double(format, project(term, fp64.frac_bits, format, mode, rule, random));
}

// Adds a failure and returns false for the first mode that disagrees.
bool agrees_in_every_mode(double x, const Format& format, Overflow rule) {
  oracle::Mpfr exact(53, x);
  for (const Rounding mode : oracle::kDeterministicModes) {
    const double expected = oracle::projected(exact.get(), format, mode, rule);
    const double computed = by_mmalab(x, format, mode, rule);
    if (oracle::is_same(computed, expected)) continue;
    ADD_FAILURE() << x << " to " << format.name << ", " << name_in(kRoundingNames, mode) << ", "
                  << name_in(kOverflowNames, rule) << ": " << computed << ", not " << expected;
    return false;
  }
  return true;
}

// A rounding depends only on where x lies: on a value, on a midpoint, or between the two.
void check_interval(const Format& format, Code magnitude, Overflow rule) {
  constexpr double kTiny = 0x1p-24;
  const auto [value, step] = value_and_step(format, magnitude);
  for (const double fraction : {0.0, kTiny, 0.5 - kTiny, 0.5, 0.5 + kTiny, 1 - kTiny}) {
    ASSERT_TRUE(agrees_in_every_mode(value + fraction * step, format, rule));
    ASSERT_TRUE(agrees_in_every_mode(-(value + fraction * step), format, rule));
  }
}

void check_every_interval(const std::vector<Format>& formats) {
  for (const Format& format : formats) {
    for (Code magnitude = 0; magnitude <= format.max_finite_magnitude() + 1; ++magnitude) {
      ASSERT_NO_FATAL_FAILURE(check_interval(format, magnitude, Overflow::kSatNone));
    }
  }
}

TEST(Rounding, AgreesWithMpfrOnEveryIntervalOfSmallFormats) {
  check_every_interval(small_formats(8));
}

TEST(LongRounding, AgreesWithMpfrOnEveryIntervalOfWiderFormats) {
  check_every_interval(p3109_formats(9, 10));
  check_every_interval({format_named("fp16"), format_named("bf16"), format_named("tf32"),
                        format_named("binary16p8se"), format_named("binary16p16uf")});
}

TEST(Rounding, AgreesWithMpfrOnSamplesOfWideFormats) {
  for (const char* name : {"fp16", "bf16", "tf32", "fp32"}) {
    const Format format = format_named(name);
    RandomStream random(1, format.bits());
    for (int i = 0; i < 500; ++i) {
      const Code magnitude = random.bits(i % 2 == 0 ? format.magnitude_bits() : format.precision());
      ASSERT_NO_FATAL_FAILURE(check_interval(format, magnitude, Overflow::kSatNone));
    }
  }
}

TEST(Rounding, DoesNotRoundTwiceTowardZero) {
  EXPECT_EQ(by_mmalab(6.6461399789245764e35, format_named("bf16"), Rounding::kTowardZero,
                      Overflow::kSatNone),
            6.620178494631905e35);
}

TEST(Saturation, FollowsTheTableOfTheReport) {
  std::vector<Format> formats = small_formats(8);
  for (const char* name : {"fp16", "bf16", "tf32", "fp32"}) formats.push_back(format_named(name));
  for (const Format& format : formats) {
    const Code top = format.max_finite_magnitude();
    for (const auto& rule : kOverflowNames) {
      for (const Code magnitude : {Code{0}, top - 1, top, top + 1}) {
        ASSERT_NO_FATAL_FAILURE(check_interval(format, magnitude, rule.value));
      }
      for (const double x :
           {1e300, -1e300, 1e-300, -1e-300, oracle::kInfinity, -oracle::kInfinity}) {
        ASSERT_TRUE(agrees_in_every_mode(x, format, rule.value));
      }
      ASSERT_TRUE(!format.has_nan() || agrees_in_every_mode(oracle::kNan, format, rule.value));
    }
  }
}

// The report's three formulas. Every step is exact in a double.
bool rounds_up(Rounding mode, double f, RandomBits random) {
  const double whole = std::ldexp(1, random.bits);
  const auto r = static_cast<double>(random.value);
  if (mode == Rounding::kStochasticA) return std::floor(f * whole) + r >= whole;
  if (mode == Rounding::kStochasticB) return std::floor(f * 2 * whole) + 2 * r + 1 >= 2 * whole;
  return std::nearbyint(f * whole) + r >= whole;
}

void check_stochastic(const Format& format, Code magnitude, double f, double sign,
                      RandomBits random) {
  const auto [value, step] = value_and_step(format, magnitude);
  for (const Rounding mode :
       {Rounding::kStochasticA, Rounding::kStochasticB, Rounding::kStochasticC}) {
    oracle::Mpfr z(53, sign * (value + (rounds_up(mode, f, random) ? step : 0)));
    const double expected = oracle::saturated(z.get(), format, mode, Overflow::kSatNone);
    const double computed =
        by_mmalab(sign * (value + f * step), format, mode, Overflow::kSatNone, random);
    // Adding +0 takes the sign off a zero.
    ASSERT_PRED2(oracle::is_same, computed + 0.0, expected + 0.0)
        << format.name << " " << magnitude << " + " << f << ", " << name_in(kRoundingNames, mode)
        << ", R = " << random.value << " of " << random.bits << " bits";
  }
}

TEST(StochasticRounding, FollowsTheFormulasForEveryRandomValueOfUpToThreeBits) {
  for (const Format& format : p3109_formats(3, 3)) {
    for (Code magnitude = 0; magnitude <= format.max_finite_magnitude(); ++magnitude) {
      for (int bits = 1; bits <= 3; ++bits) {
        for (int i = 0; i < 64 << bits; ++i) {
          ASSERT_NO_FATAL_FAILURE(check_stochastic(format, magnitude, i % 32 / 32.0,
                                                   (i & 32) != 0 ? -1 : 1, {bits, Code(i / 64)}));
        }
      }
    }
  }
}

TEST(StochasticRounding, FollowsTheFormulasAtTheThresholdOfUpTo32Bits) {
  const std::vector<Format> formats = small_formats(8);
  RandomStream random(2, 0);
  for (int i = 0; i < 20000; ++i) {
    const Format& format = random.pick(formats);
    const int bits = random.between(1, 32);
    const Code r = random.bits(bits);
    const double near = std::ldexp(1, bits) - static_cast<double>(r) + random.between(-10, 2) / 8.0;
    const double f = std::clamp(std::ldexp(near, -bits), 0.0, 1 - 0x1p-40);
    ASSERT_NO_FATAL_FAILURE(check_stochastic(format, random.bits(format.magnitude_bits()), f,
                                             random.one_in(2) ? -1 : 1, {bits, r}));
  }
}

}  // namespace
}  // namespace mmalab
