#include "vectors/stimulus/stimulus.h"

#include <gtest/gtest.h>

#include "model/blocks/decode.h"
#include "model/designs/design_file.h"
#include "model/engine/ref.h"
#include "tb/common/test_units.h"

namespace mmalab {
namespace {

bool all_fit(const Format& format, const std::vector<Code>& codes) {
  return std::ranges::all_of(codes,
                             [&](Code code) { return low_bits(code, format.bits()) == code; });
}

bool is_row_of(const Unit& unit, const Dot& dot) {
  require_shape(dot, unit.scale);
  const bool scales_fit = !unit.scale || (all_fit(unit.scale->format, dot.scale_a) &&
                                          all_fit(unit.scale->format, dot.scale_b));
  return scales_fit && all_fit(unit.a, dot.a) && all_fit(unit.b, dot.b) &&
         all_fit(unit.c_format(), {dot.c});
}

TEST(Stimulus, SuitsAnyDesign) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    const Unit unit = random_unit(seed);
    for (const Dot& dot : make_stimulus(unit, seed, 200)) {
      ASSERT_TRUE(is_row_of(unit, dot)) << design_text(unit, "case") << dot.position;
    }
  }
}

TEST(Stimulus, HasTheDepthAskedFor) {
  for (std::uint64_t seed = 0; seed < 70; ++seed) {
    const Unit unit = random_unit(seed);
    for (const int depth : {1, 2, 33, 300}) {
      for (const Dot& dot : make_stimulus(unit, {.seed = seed, .depth = depth}, 40)) {
        ASSERT_EQ(std::ssize(dot.a), depth);
        ASSERT_TRUE(is_row_of(unit, dot)) << design_text(unit, "case") << dot.position;
      }
    }
  }
}

TEST(Stimulus, AVectorDependsOnItsIndexAlone) {
  const Unit unit = builtin_unit("h100", "bf16", "fp32");
  const std::vector<Dot> dots = make_stimulus(unit, 5, 100);
  for (std::size_t i = dots.size(); i-- > 0;) EXPECT_EQ(stimulus_at(unit, {.seed = 5}, i), dots[i]);
}

constexpr int kSample = 400;

// How many results of a sample of this kind have the property.
template <typename Property>
int count_results(StimulusKind kind, const Property& holds) {
  const Unit unit = builtin_unit("h100", "bf16", "fp32");
  const auto engine = make_ref_engine(unit);
  int count = 0;
  for (const Dot& dot : make_stimulus(unit, 1, kSample, kind)) {
    count += holds(decode(unit.acc, engine->evaluate_one(dot))) ? 1 : 0;
  }
  return count;
}

TEST(Stimulus, KindsReachResultsThatOrdinaryDataDoesNot) {
  const auto expect_reached = [](StimulusKind kind, const auto& holds) {
    EXPECT_GT(count_results(kind, holds), kSample / 8) << name_in(kStimulusKindNames, kind);
    EXPECT_EQ(count_results(StimulusKind::kRandom, holds), 0);
  };
  expect_reached(StimulusKind::kSpecial, [](const auto& d) { return d.kind == Kind::kNan; });
  expect_reached(StimulusKind::kOverflow, [](const auto& d) { return !d.is_finite(); });
  expect_reached(StimulusKind::kZero, [](const auto& d) { return d.is_zero(); });
  expect_reached(StimulusKind::kSubnormal, [](const auto& d) {
    return d.is_finite() && !d.is_zero() && d.leading_exponent(kFp32FracBits) < -126;
  });
}

}  // namespace
}  // namespace mmalab
