#include <gtest/gtest.h>

#include "model/engine/ref.h"
#include "tb/common/test_units.h"
#include "tb/model/oracle.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

// The correctly rounded result of one block, with IEEE 754's sign of zero.
double dot_by_mpfr(const Unit& unit, const Dot& dot) {
  // Holds any sum of products of four doubles.
  constexpr mpfr_prec_t kExact = 8600;
  const mpfr_rnd_t zero_sign = unit.rounding == Rounding::kDown ? MPFR_RNDD : MPFR_RNDN;
  oracle::Mpfr sum(kExact, to_double(unit.c_format(), dot.c));
  for (std::size_t k = 0; k < dot.a.size(); ++k) {
    oracle::Mpfr product(4 * 53, to_double(unit.a, dot.a[k]));
    std::vector factors{to_double(unit.b, dot.b[k])};
    if (unit.scale) {
      factors.push_back(to_double(unit.scale->format, dot.scale_a[k / unit.scale->lanes]));
      factors.push_back(to_double(unit.scale->format, dot.scale_b[k / unit.scale->lanes]));
    }
    for (const double factor : factors) mpfr_mul_d(product.get(), product.get(), factor, MPFR_RNDN);
    EXPECT_EQ(mpfr_add(sum.get(), sum.get(), product.get(), zero_sign), 0);
  }
  return oracle::projected(sum.get(), unit.acc, unit.rounding, unit.overflow);
}

Unit random_exact_unit(std::uint64_t seed) {
  static const std::vector<std::string> accumulators{
      "fp64", "fp32",     "tf32",        "bf16",        "fp16",         "e4m3",
      "e5m2", "e4m3fnuz", "binary8p4se", "binary8p1se", "binary12p7sf", "binary5p4se"};
  static const std::vector<std::string> others{"e2m1",  "e3m2",        "int8",
                                               "uint8", "binary6p3ue", "binary4p4uf"};
  static const std::vector<std::string> scales{"ue8m0", "ue4m3", "binary8p1uf", "e5m2"};
  RandomStream random(3, seed);
  const auto any_format = [&] {
    return format_named(random.pick(random.one_in(3) ? others : accumulators));
  };
  Unit unit = default_unit(Wiring::kExact);
  unit.a = any_format();
  unit.b = any_format();
  unit.acc = format_named(random.pick(accumulators));
  if (random.one_in(3)) unit.c = any_format();
  // N = 1 has a narrow window with a sticky bit, which is the part that is easy to get wrong.
  unit.n_fma = random.one_in(2) ? 1 : random.pick(std::array{2, 3, 4, 8, 32});
  if (random.one_in(3)) {
    unit.scale = {format_named(random.pick(scales)), unit.n_fma % 4 == 0 ? 4 : unit.n_fma};
  }
  unit.rounding = random.pick(oracle::kDeterministicModes);
  unit.overflow = random.pick(kOverflowNames).value;
  unit.signed_zero = true;
  return unit;
}

void check_exact_designs(std::uint64_t designs, std::size_t vectors) {
  for (std::uint64_t seed = 0; seed < designs; ++seed) {
    const Unit unit = random_exact_unit(seed);
    const auto engine = make_ref_engine(unit);
    for (const Dot& dot : make_stimulus(unit, {.seed = seed, .depth = unit.n_fma}, vectors)) {
      ASSERT_PRED2(oracle::is_same, to_double(unit.acc, engine->run(dot)), dot_by_mpfr(unit, dot))
          << "design " << seed << ", vector " << dot.position << ": " << operands_text(unit)
          << ", c in " << unit.c_format().name << ", into " << unit.acc.name
          << ", N = " << unit.n_fma;
    }
  }
}

TEST(ExactDesign, EqualsMpfrsCorrectlyRoundedDotProduct) {
  check_exact_designs(600, 150);
}

TEST(LongExactDesign, EqualsMpfrsCorrectlyRoundedDotProduct) {
  check_exact_designs(6000, 1000);
}

// Every a, b and c of tiny formats, where the three differ in range and in precision.
TEST(ExactDesign, EqualsMpfrOnEveryFusedMultiplyAddOfTinyFormats) {
  for (const char* acc : {"binary4p2se", "binary6p2se", "binary7p5se"}) {
    for (const Rounding mode : {Rounding::kNearestEven, Rounding::kDown}) {
      Unit unit =
          builtin_unit("mi100", "fp32", "fp32",
                       {"a=binary4p1se", "b=binary4p3sf", "c=binary6p3se", concat("acc=", acc)});
      unit.rounding = mode;
      const auto engine = make_ref_engine(unit);
      for (Code codes = 0; codes < 1 << 14; ++codes) {
        const Dot dot{{codes & 15}, {codes >> 4 & 15}, codes >> 8};
        ASSERT_PRED2(oracle::is_same, to_double(unit.acc, engine->run(dot)), dot_by_mpfr(unit, dot))
            << acc << " " << codes;
      }
    }
  }
}

template <typename Float>
void check_fma_chain(const Unit& unit) {
  const auto value = [&](Code code) { return static_cast<Float>(to_double(unit.acc, code)); };
  const auto engine = make_ref_engine(unit);
  for (const int depth : {1, 2, 7}) {
    for (const Dot& dot : make_stimulus(unit, {.depth = depth}, 10000)) {
      Float sum = value(dot.c);
      for (int k = 0; k < depth; ++k) sum = std::fma(value(dot.a[k]), value(dot.b[k]), sum);
      ASSERT_PRED2(oracle::is_same, value(engine->run(dot)), sum)
          << "K = " << depth << ", vector " << dot.position;
    }
  }
}

TEST(FmaChain, Fp32EqualsStdFma) {
  check_fma_chain<float>(builtin_unit("mi100", "fp32", "fp32"));
}

TEST(FmaChain, Fp64EqualsStdFma) {
  check_fma_chain<double>(builtin_unit("a100", "fp64", "fp64"));
}

}  // namespace
}  // namespace mmalab
