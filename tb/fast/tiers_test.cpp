// Which tier does the work. Equality with `ref` would say little if `ref` did it.
#include <gtest/gtest.h>

#include "fast/fast.h"
#include "fast/simd_targets.h"
#include "model/designs/catalog.h"
#include "model/netlist/graph_wiring.h"
#include "tb/common/hard_matrices.h"
#include "tb/common/test_units.h"

namespace mmalab {
namespace {

class FloatTiers : public testing::Test {
 protected:
  void SetUp() override {
    if (simd_targets().front() == "portable") GTEST_SKIP() << "this processor has no SIMD target";
  }
};

TierCounts tiers_for(const Unit& unit, MatrixKind kind) {
  return tiers_used(hard_problem(unit, kind, {8, 256, 32}, 1));
}

// The other tests take Highway's word for the targets, and would skip if it had lost them.
TEST(Fast, HasEveryTargetOfTheProcessorAndUsesTheBest) {
  std::vector<std::string> expected;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw")) expected.emplace_back("avx512");
#ifndef __AVX512BW__  // a build for such a processor alone has nothing below that
  if (__builtin_cpu_supports("avx2")) expected.emplace_back("avx2");
#endif
#elif defined(__aarch64__)
  expected.emplace_back("neon");
#endif
  const FloatTier* in_use = float_tier();
  for (const std::string& target : expected) {
    const ScopedSimdTarget scope(target);
    EXPECT_NE(float_tier(), nullptr) << target;
    EXPECT_EQ(float_tier() == in_use, target == expected.front()) << target;
    for (const char* format : {"fp16", "e4m3"}) {
      EXPECT_GT(tiers_for(builtin_unit("h100", format, "fp32"), MatrixKind::kModerate).float_kernel,
                0U)
          << target;
    }
  }
}

TEST_F(FloatTiers, TakeModerateDataOnEveryBuiltInUnit) {
  for (const NamedUnit& named : distinct_builtin_units()) {
    const TierCounts counts = tiers_for(named.unit, MatrixKind::kModerate);
    EXPECT_EQ(counts.words + counts.ref, 0U) << named.label();
    const bool has_kernel =
        counts.ieee_kernel == 0 &&
        (named.unit.wiring != Wiring::kExact || named.unit.c_place != CPlace::kWithProducts);
    if (has_kernel && named.unit.acc.bits() == 32) {
      EXPECT_GT(counts.float_kernel, counts.doubles) << named.label();
    }
    if ((named.unit.wiring == Wiring::kPairwise && named.unit.rounding == Rounding::kNearestEven) ||
        named.unit.n_fma == 1) {
      EXPECT_GT(counts.ieee_kernel, 0U) << named.label();
    }
  }
}

TEST_F(FloatTiers, TakeAnyDataOnEveryBuiltInUnitWithAWindow) {
  for (const NamedUnit& named : distinct_builtin_units()) {
    if (named.unit.wiring == Wiring::kExact && named.unit.n_fma > 1) continue;
    // RDNA asks `ref` which NaN a result is, and the processors have exact sums.
    if (named.unit.wiring == Wiring::kGraph || load_design(named.arch).is_cpu) continue;
    EXPECT_EQ(fast_fallback_reason(named.unit), std::nullopt) << named.label();
    for (const MatrixKind kind : {MatrixKind::kWholeRange, MatrixKind::kSpecial}) {
      const TierCounts counts = tiers_for(named.unit, kind);
      EXPECT_EQ(counts.words + counts.ref, 0U) << named.label();
    }
  }
}

TEST_F(FloatTiers, AreTheSameForAUnitWrittenAsAGraph) {
  for (const NamedUnit& named : distinct_builtin_units()) {
    EXPECT_EQ(tiers_for(as_graph(named.unit), MatrixKind::kModerate),
              tiers_for(named.unit, MatrixKind::kModerate))
        << named.label();
  }
}

TEST_F(FloatTiers, HandOverASumThatOverflows32BitsAndGoOn) {
  const TierCounts counts = tiers_for(builtin_unit("h100", "fp16", "fp32"), MatrixKind::kCarry);
  EXPECT_GT(counts.doubles, 0U);
  EXPECT_GT(counts.float_kernel, counts.doubles);
}

TEST_F(FloatTiers, HandOverWhatADoubleCannotHold) {
  const Unit wide = builtin_unit("h100", "bf16", "fp32", {"fraction_bits=54"});
  EXPECT_GT(tiers_for(wide, MatrixKind::kWholeRange).words, 0U);
  const Unit exact = builtin_unit("mi100", "bf16", "fp32");
  const TierCounts counts = tiers_for(exact, MatrixKind::kWholeRange);
  EXPECT_GT(counts.ref, 0U);
  EXPECT_GT(counts.doubles, 10 * counts.ref);
  EXPECT_NE(fast_fallback_reason(exact).value_or("").find("53 bits"), std::string::npos);
}

TEST(Fast, UsesRefOnlyWhereItSaysSo) {
  for (const std::string& target : simd_targets()) {
    const ScopedSimdTarget scope(target);
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      const Unit unit = random_unit(seed);
      const bool fits =
          expand(unit).fits_machine_word() && expand(chained(unit)).fits_machine_word();
      const bool falls_back = fast_fallback_reason(unit).has_value();
      EXPECT_FALSE(fits && falls_back) << seed;
      if (falls_back) continue;
      EXPECT_EQ(tiers_used(hard_problem(unit, MatrixKind::kWholeRange, {2, 40, 9}, seed)).ref, 0U)
          << seed;
    }
  }
}

TEST(Fast, RefusesADotOfTheWrongShape) {
  const auto engine = make_fast_engine(builtin_unit("h100", "fp16", "fp32"));
  EXPECT_THROW(engine->evaluate_one({{1, 2}, {1}}), Error);
  EXPECT_THROW(engine->evaluate_one({}), Error);
}

}  // namespace
}  // namespace mmalab
