// Seeded properties over random designs.
#include <gtest/gtest.h>

#include <numeric>

#include "model/designs/design_file.h"
#include "model/engine/ref.h"
#include "sc/engine.h"
#include "tb/common/test_units.h"
#include "vectors/files/vec_file.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

std::string case_text(const Unit& unit, const Dot& dot) {
  std::string text = design_text(unit, "case");
  append_row(text, row_formats(unit), dot);
  return text;
}

void expect_same_results(const Unit& unit, Engine& x, Engine& y, std::uint64_t seed, int count) {
  for (const Dot& dot : make_stimulus(unit, seed, count)) {
    ASSERT_EQ(x.evaluate_one(dot), y.evaluate_one(dot)) << case_text(unit, dot);
  }
}

void expect_systemc_equals_ref(std::uint64_t designs, int vectors) {
  for (std::uint64_t seed = 0; seed < designs; ++seed) {
    const Unit unit = random_unit(seed);
    expect_same_results(unit, *make_sc_engine(unit), *make_ref_engine(unit), seed, vectors);
  }
}

TEST(Properties, SystemCEqualsRefOnRandomDesigns) {
  expect_systemc_equals_ref(350, 100);
}

TEST(LongProperties, SystemCEqualsRefOnRandomDesigns) {
  expect_systemc_equals_ref(7000, 1000);
}

TEST(Properties, SystemCEqualsRefAtTheLimits) {
  for (const Unit& unit : {builtin_unit("h100", "fp16", "fp32", {"n_fma=128", "extra_bits=7900"}),
                           builtin_unit("h100", "fp64", "fp64", {"n_fma=8"}),
                           builtin_unit("mi250", "fp16", "fp32", {"n_fma=128"}),
                           builtin_unit("h100", "fp16", "fp32", {"n_fma=1", "fraction_bits=1"})}) {
    expect_same_results(unit, *make_sc_engine(unit), *make_ref_engine(unit), 1, 40);
  }
}

TEST(Properties, TwoSystemCModelsRunSideBySide) {
  const auto v100 = make_sc_engine(builtin_unit("v100", "fp16", "fp32"));
  const auto h100 = make_sc_engine(builtin_unit("h100", "fp16", "fp32"));
  const Dot dot{{0xf000, 0xb800, 0xb400, 0xb000}, {0x6400, 0x3c00, 0x3c00, 0x3c00}, 0x4b000000};
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_EQ(v100->evaluate_one(dot), 0U);
    EXPECT_EQ(h100->evaluate_one(dot), 0xbf400000U);
  }
}

// The RTL's widths come from the same types, and so does the choice of machine words.
TEST(Properties, EveryWireStaysWithinItsDerivedType) {
  for (std::uint64_t seed = 0; seed < 350; ++seed) {
    const Unit unit = random_unit(seed);
    const auto engine = make_ref_engine(unit);
    for (const Dot& dot : make_stimulus(unit, seed, 60)) {
      engine->run(
          dot, [&](const BlockSpan&, const Netlist& netlist, const BlockInputs& inputs, Code d) {
            const WireValues wires = trace_block(netlist, inputs);
            ASSERT_EQ(encode(netlist.encoder, wires[netlist.result.node][netlist.result.lane]), d);
            for (std::size_t n = 0; n < wires.size(); ++n) {
              const WireType& type = netlist.nodes[n].type;
              for (const Term<Wide>& term : wires[n]) {
                const bool fits = bit_length(term.significand) <= type.width() &&
                                  (term.has_exponent ? term.exponent >= type.min_exponent &&
                                                           term.exponent <= type.max_exponent
                                                     : term.exponent == 0 && term.significand == 0);
                ASSERT_TRUE(fits) << netlist.nodes[n].name << "\n" << case_text(unit, dot);
              }
            }
          });
    }
  }
}

TEST(Properties, TheOrderOfLanesInAFusedBlockDoesNotMatter) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Unit unit = random_unit(seed, Wiring::kFused);
    unit.k.reset();
    const auto engine = make_ref_engine(unit);
    // A lane's scale goes with its place, so lanes move only under one scale.
    const int run = unit.scale ? std::min(unit.scale->lanes, unit.n_fma) : unit.n_fma;
    RandomStream random(seed, 0);
    for (const Dot& dot : make_stimulus(unit, {.seed = seed, .depth = unit.n_fma}, 100)) {
      Dot shuffled = dot;
      for (int lane = 0; lane < unit.n_fma; ++lane) {
        const int other = random.between(lane / run * run, lane);
        std::swap(shuffled.a[lane], shuffled.a[other]);
        std::swap(shuffled.b[lane], shuffled.b[other]);
      }
      ASSERT_EQ(engine->evaluate_one(shuffled), engine->evaluate_one(dot)) << case_text(unit, dot);
    }
  }
}

// With N = 1 the exact wiring uses a sticky bit and the fused one does not, so this checks that
// too.
TEST(Properties, FusedWithAWideWindowEqualsExact) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Unit exact = random_unit(seed, Wiring::kExact);
    if (seed % 2 == 0) {
      exact.n_fma = 1;
      exact.k.reset();
    }
    const std::vector<Setting> widen{{"wiring", "fused"},
                                     {"fraction_bits", seed % 3 == 0 ? "exact" : "3000"}};
    const Unit fused = with_settings(exact, widen);
    expect_same_results(exact, *make_ref_engine(fused), *make_ref_engine(exact), seed, 100);
  }
}

TEST(Properties, AShortInstructionEqualsAsFewLanes) {
  const Unit shallow = builtin_unit("h100", "fp16", "fp32", {"k=8"});
  const Unit narrow = builtin_unit("h100", "fp16", "fp32", {"n_fma=8"});
  expect_same_results(narrow, *make_sc_engine(shallow), *make_ref_engine(narrow), 1, 2000);
}

TEST(Properties, StochasticRoundingIsUnbiasedAndFollowsSeedAndPosition) {
  for (const std::string mode : {"sra", "srb", "src"}) {
    const auto round_ups = [&](int seed) {
      const auto engine = make_ref_engine(
          builtin_unit("h100", "fp16", "fp32", {"rounding=" + mode, concat("seed=", seed)}));
      Dot dot{{0x0c00}, {0x0800}, 0x3f800000};  // 1 and a quarter of an ulp
      std::vector<Code> ups;
      for (; dot.position < 4000; ++dot.position) ups.push_back(engine->evaluate_one(dot) - dot.c);
      return ups;
    };
    const std::vector<Code> ups = round_ups(1);
    EXPECT_NEAR(std::accumulate(ups.begin(), ups.end(), 0.0), 1000, 110) << mode;  // 4 sigma
    EXPECT_EQ(ups, round_ups(1));
    EXPECT_NE(ups, round_ups(2));
  }
}

}  // namespace
}  // namespace mmalab
