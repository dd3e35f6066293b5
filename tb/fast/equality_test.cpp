// `fast` equals `ref`, on every SIMD target that this machine can run.
#include <gtest/gtest.h>

#include "fast/fast.h"
#include "fast/kept_strips.h"
#include "fast/simd_targets.h"
#include "model/engine/ref.h"
#include "model/netlist/changes.h"
#include "model/netlist/graph_wiring.h"
#include "model/netlist/knobs.h"
#include "tb/common/hard_matrices.h"
#include "tb/common/shared_data.h"
#include "tb/common/test_units.h"
#include "tb/fast/edge_matrices.h"
#include "vectors/replay/replay.h"
#include "vectors/stimulus/codes.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

std::string knobs_text(const Unit& unit) {
  const Unit usual = default_unit(unit.wiring);
  std::string text = name_in(kWiringNames, unit.wiring);
  for (const Knob& knob : all_knobs()) {
    if (knob.get(unit) != knob.get(usual)) text += concat(" ", knob.name, "=", knob.get(unit));
  }
  return text;
}

// Empty if every target agrees with `ref`, both as an engine and through the matrix path.
std::string check_vectors(const Unit& unit, std::uint64_t seed, std::size_t count) {
  const std::vector<Dot> dots = make_stimulus(unit, seed, count);
  std::vector<Code> expected(count);
  make_ref_engine(unit)->evaluate(dots, expected);
  for (const std::string& target : simd_targets()) {
    const ScopedSimdTarget scope(target);
    for (const auto make : {make_fast_engine, make_matrix_engine}) {
      std::vector<Code> d(count);
      make(unit)->evaluate(dots, d);
      if (d == expected) continue;
      const auto at = std::ranges::mismatch(d, expected).in1 - d.begin();
      return concat(knobs_text(unit), " on ", target,
                    make == make_fast_engine ? "" : " as matrices", ": vector ", at, " of seed ",
                    seed, " gives ", to_hex(d[at], unit.acc.bits()), ", not ",
                    to_hex(expected[at], unit.acc.bits()));
    }
  }
  return "";
}

std::string check_problem(const GemmProblem& problem, const Matrix& expected) {
  for (const std::string& target : simd_targets()) {
    const ScopedSimdTarget scope(target);
    const std::string difference = first_difference(expected, gemm(problem, {.threads = 1}));
    if (difference.empty()) continue;
    return concat(knobs_text(problem.unit), " on ", target, ": ", difference);
  }
  return "";
}

std::string check_matrix(const Unit& unit, int kind, Shape shape, std::uint64_t seed) {
  const GemmProblem problem = hard_problem(unit, static_cast<MatrixKind>(kind), shape, seed);
  const std::string failure = check_problem(problem, product_on_ref(problem));
  return failure.empty() ? "" : concat(failure, ", kind ", kind, ", seed ", seed);
}

// Every kind of matrix, in shapes that end inside a tile and inside a block. One is deeper than
// the strips.
std::string check_matrices(const Unit& unit, std::uint64_t seed) {
  RandomStream random(seed, 0);
  const auto size = [&](int low, int high) {
    return static_cast<std::size_t>(random.between(low, high));
  };
  for (int kind = 0; kind < kMatrixKinds; ++kind) {
    const Shape shape = seed % kMatrixKinds == static_cast<std::size_t>(kind)
                            ? Shape{size(2, 5), size(257, 300), size(3, 9)}
                            : Shape{size(1, 7), size(1, 3 * unit.n_fma + 5), size(1, 39)};
    std::string failure = check_matrix(unit, kind, shape, seed);
    if (!failure.empty()) return failure;
  }
  return "";
}

void check_builtin_units(std::uint64_t round, std::size_t vectors) {
  std::uint64_t seed = round * 1000;
  for (const NamedUnit& named : distinct_builtin_units()) {
    EXPECT_EQ(check_vectors(named.unit, ++seed, vectors), "");
    EXPECT_EQ(check_matrices(named.unit, seed), "");
  }
}

void check_random_designs(std::uint64_t first, std::uint64_t end) {
  for (std::uint64_t seed = first; seed < end; ++seed) {
    const Unit unit = random_unit(seed);
    EXPECT_EQ(check_vectors(unit, seed, 200), "");
    EXPECT_EQ(check_matrices(unit, seed), "");
  }
}

// Few random designs fit a tuned kernel, so these vary the knobs that the kernels take, and others.
Unit unit_near_a_kernel(std::uint64_t seed) {
  RandomStream random(seed, 1);
  const auto format = [&](const std::vector<std::string>& names) {
    return format_named(random.pick(names));
  };
  using enum Wiring;
  Unit unit =
      default_unit(std::array{kFused, kFused, kGrouped, kPairwise, kExact, kExact}[seed % 6]);
  unit.a = format({"fp16", "bf16", "tf32", "e4m3", "e5m2fnuz", "e2m1", "binary14p12se"});
  unit.b = random.one_in(2) ? unit.a : format({"fp16", "bf16", "e5m2", "fp32", "int2"});
  if (random.one_in(5)) unit.c = format({"fp16", "bf16", "fp32", "fp64", "int8"});
  unit.flush_inputs = random.one_in(5);
  unit.flush_products = random.one_in(5);
  unit.flush_outputs = random.one_in(5);
  unit.overflow = random.pick(kOverflowNames).value;
  if (unit.wiring == Wiring::kFused) {
    unit.acc = format({"fp32", "fp32", "fp32", "fp16", "bf16", "tf32", "e4m3", "e2m1", "e5m2fnuz"});
    unit.fraction_bits = random.one_in(2) ? random.between(23, 27) : random.between(1, 22);
    unit.rounding = random.one_in(2) ? Rounding::kTowardZero : Rounding::kNearestEven;
    unit.product_overflow = random.one_in(8);
    if (random.one_in(3)) unit.keep = random.between(0, 23);
    if (random.one_in(3)) unit.exponent_floor = random.between(-140, 70);
  } else if (unit.wiring == kGrouped) {
    unit.fraction_bits = random.one_in(2) ? 24 : random.between(1, 25);
    unit.product_overflow = random.one_in(2);
    if (random.one_in(2)) unit.c_drop = random.between(0, 30);
  } else if (seed % 6 == 5) {
    unit.acc = format({"fp32", "fp32", "fp16", "bf16", "binary8p4se", "fp64"});
    unit.rounding = random.pick(kRoundingNames).value;
    unit.n_fma = random.between(2, 6);
  } else {
    unit.acc = format({"fp32", "fp32", "fp64"});
    unit.signed_zero = random.one_in(2);
  }
  if (unit.wiring != Wiring::kExact) {
    unit.n_fma = random.one_in(2) ? 4 << random.between(0, 3) : random.between(1, 40);
  }
  if (unit.wiring == kGrouped) {
    const int groups = random.between(1, 4);
    unit.groups = groups;
    unit.n_fma = groups * (random.one_in(2) ? 4 : random.between(1, 9));
    if (random.one_in(2)) unit.group_lanes = 1;
  }
  if (random.one_in(4))
    unit.scale = BlockScale{format({"ue8m0", "ue4m3"}), unit.n_fma * random.between(1, 2)};
  if (!unit.scale && random.one_in(5)) unit.k = random.between(1, 50);
  return unit;
}

// The same for narrow windows, passes, exact groups, integers and sums of two terms.
Unit unit_near_exact_sums(std::uint64_t seed) {
  RandomStream random(seed, 2);
  const auto format = [&](const std::vector<std::string>& names) {
    return format_named(random.pick(names));
  };
  using enum Wiring;
  const int kind = static_cast<int>(seed % 6);
  Unit unit = default_unit(std::array{kFused, kSplit, kScaled4, kInteger, kPairwise, kFused}[kind]);
  if (unit.wiring == kInteger) {
    unit.a = format({"int8", "uint8", "int4", "uint10", "int12"});
    unit.b = format({"int8", "uint8", "uint4", "uint10"});
    unit.acc = format({"int32", "int32", "int24", "int20", "int48"});
    unit.saturate = random.one_in(2);
    unit.n_fma = random.between(1, 40);
    return unit;
  }
  unit.a = format({"e4m3", "e5m2", "e2m1", "e4m3fnuz", "fp16", "bf16"});
  unit.b = random.one_in(2) ? unit.a : format({"e4m3", "e5m2", "e3m2"});
  unit.rounding = random.one_in(2) ? Rounding::kTowardZero : Rounding::kNearestEven;
  unit.flush_inputs = random.one_in(6);
  if (kind == 1 && unit.a.name == "bf16") unit.via = unit.a;
  if (kind < 2) {
    unit.acc = format({"fp32", "fp32", "fp16", "bf16"});
    unit.n_fma = 8 << random.between(0, 3);
    unit.fraction_bits = random.one_in(4) ? 25 : random.between(7, 17);
    if (random.one_in(3)) unit.keep = random.between(5, 23);
    if (random.one_in(4)) unit.exponent_floor = random.between(-30, 10);
    if (random.one_in(4)) unit.c_place = CPlace::kAfterProducts;
    if (unit.c_place == CPlace::kAfterProducts) unit.c_rounding = Rounding::kNearestEven;
    if (kind == 0 && random.one_in(4)) unit.scale = BlockScale{format({"ue8m0"}), unit.n_fma};
  } else if (unit.wiring == kScaled4) {
    unit.a = format({"e2m1", "e2m1", "e2m3", "int4"});
    unit.b = format({"e2m1", "e2m1", "int2"});
    const int lanes = 4 << random.between(0, 2);
    unit.group_lanes = lanes;
    unit.n_fma = lanes << random.between(1, 3);
    unit.scale = BlockScale{format({"ue8m0", "ue4m3"}), lanes << random.between(0, 1),
                            random.one_in(5) ? Scaled::kOnlyB : Scaled::kBoth};
    unit.fraction_bits = random.between(1, 41);
  } else {
    unit.n_fma = random.between(1, 9);
    unit.rounding = Rounding::kToOdd;
    unit.signed_zero = random.one_in(2);
  }
  if (kind == 5) {
    unit.sticky = true;
    unit.c_place = CPlace::kAfterProducts;
    unit.fraction_bits = random.between(1, 26);
  }
  return unit;
}

void check_designs_near_kernels(std::uint64_t first, std::uint64_t end,
                                Unit (*unit_for)(std::uint64_t)) {
  for (std::uint64_t seed = first; seed < end; ++seed) {
    const Unit unit = unit_for(seed);
    EXPECT_EQ(check_vectors(unit, seed, 200), "");
    EXPECT_EQ(check_matrices(unit, seed), "");
  }
}

void check_random_graphs(std::uint64_t first, std::uint64_t end) {
  for (std::uint64_t seed = first; seed < end; ++seed) {
    EXPECT_EQ(check_vectors(random_graph(seed), seed, 200), "");
    EXPECT_EQ(check_matrices(random_graph(seed), seed), "");
  }
}

// A kernel that overlooked a parameter would still be chosen after that has changed.
void check_neighbours(const Unit& unit) {
  const std::vector<KnobChange> changes = neighbours_of(unit);
  EXPECT_FALSE(changes.empty());
  for (std::size_t i = 0; i < changes.size(); ++i) {
    for (const MatrixKind kind : {MatrixKind::kModerate, MatrixKind::kCarry}) {
      EXPECT_EQ(check_matrix(changes[i].unit, static_cast<int>(kind), {4, 35, 32}, i), "");
    }
  }
}

// The units that have an fp32 kernel: the built-in ones, and random ones.
std::vector<Unit> units_with_kernels(std::uint64_t random_designs) {
  std::vector<Unit> units;
  for (const NamedUnit& named : distinct_builtin_units()) units.push_back(named.unit);
  for (std::uint64_t seed = 0; seed < random_designs; ++seed) {
    units.push_back(unit_near_a_kernel(seed));
    units.push_back(unit_near_exact_sums(seed));
  }
  std::erase_if(units, [](const Unit& unit) { return !UnitPlan(unit).float_kernel; });
  return units;
}

void check_edges(std::uint64_t random_designs, int rounds) {
  if (float_tier() == nullptr) GTEST_SKIP() << "this processor has no SIMD target";
  std::uint64_t seed = 0;
  std::size_t on_kernels = 0;
  for (const Unit& unit : units_with_kernels(random_designs)) {
    for (int round = 0; round < rounds; ++round, ++seed) {
      const std::size_t depth = round % 8 == 7 ? 300 : 2 * unit.n_fma + seed % 3;
      const GemmProblem problem = edge_problem(unit, {1 + seed % 5, depth, 3}, seed);
      EXPECT_EQ(check_problem(problem, product_on_ref(problem)), "") << "seed " << seed;
      if (round == 0) on_kernels += tiers_used(problem).float_kernel > 0 ? rounds : 0;
    }
  }
  EXPECT_GT(on_kernels, seed / 2);
  EXPECT_LT(on_kernels, seed);
}

class SharedVectors : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Fast, SharedVectors, testing::Values("vectors", "more-vectors"));

TEST_P(SharedVectors, AreAllGiven) {
  const std::filesystem::path folder = shared_path(GetParam());
  MMALAB_REQUIRE_PATH(folder);
  for (const std::string& target : simd_targets()) {
    const ScopedSimdTarget scope(target);
    for (const auto make : {make_fast_engine, make_matrix_engine}) {
      const ReplayResult result = replay({.paths = {folder.string()}, .make_engine = make});
      EXPECT_GT(result.vectors, 0U);
      EXPECT_EQ(result.skipped_vectors, 0U);
      EXPECT_EQ(result.mismatches, 0U) << target;
    }
  }
}

TEST(Fast, EqualsRefOnBuiltInUnits) {
  check_builtin_units(0, 600);
}

TEST(Fast, EqualsRefOnRandomDesigns) {
  check_random_designs(0, 500);
}

TEST(Fast, EqualsRefOnDesignsNearTheTunedKernels) {
  check_designs_near_kernels(0, 400, unit_near_a_kernel);
}

TEST(Fast, EqualsRefOnDesignsNearTheKernelsOfExactSums) {
  check_designs_near_kernels(0, 180, unit_near_exact_sums);
}

TEST(Fast, EqualsRefOnRandomGraphs) {
  check_random_graphs(0, 200);
}

TEST(Fast, EqualsRefOneStepFromEachKernel) {
  for (const char* arch : {"rdna3", "rdna4", "h100", "mi300x", "mi250"}) {
    check_neighbours(as_graph(builtin_unit(arch, "fp16", "fp32")));
  }
  for (const char* arch : {"rdna3", "rdna4"}) {
    for (const char* format : {"fp16", "bf16"})
      check_neighbours(builtin_unit(arch, format, format));
  }
}

TEST(Fast, EqualsRefOneStepFromTheKernelsOfExactSums) {
  for (const char* arch : {"x86", "arm", "power10", "riscv"}) {
    Unit unit = builtin_unit(arch, "bf16", "fp32");
    if (unit.wiring == Wiring::kGraph) unit.n_fma = 4;
    check_neighbours(as_graph(unit));
  }
}

TEST(Fast, EqualsRefAtTheLimitsOfTheKernels) {
  check_edges(100, 24);
}

// These sums just fit an fp32's carrier, or just do not, and every negative product is counted.
TEST(Fast, EqualsRefOnTheFullestNarrowSums) {
  for (const int window : {12, 13, 14}) {
    for (const int lanes : {124, 128}) {
      const Unit unit = builtin_unit("h100", "fp16", "fp32",
                                     {concat("n_fma=", lanes), concat("fraction_bits=", window)});
      GemmProblem problem = hard_problem(unit, MatrixKind::kCarry, {4, 256, 3}, 1);
      for (std::size_t k = 0; k < problem.a.cols(); ++k) {
        for (const int row : {1, 2})
          problem.a.set(row, k, negated_code(unit.a, problem.a.at(row, k)));
      }
      EXPECT_EQ(check_problem(problem, product_on_ref(problem)), "");
    }
  }
}

// Tiles run in groups and bands, and one that leaves the kernel must not disturb the others.
TEST(Fast, EqualsRefOnTallMatrices) {
  std::uint64_t seed = 0;
  for (const Unit& unit :
       {builtin_unit("h100", "fp16", "fp32"), builtin_unit("h100", "e5m2", "fp16"),
        builtin_unit("h100", "int8", "int32", {"n_fma=24"}),
        builtin_unit("h100", "e4m3", "fp32", {"c_place=after", "c_rounding=rne"})}) {
    for (const MatrixKind kind : {MatrixKind::kSpread, MatrixKind::kCarry, MatrixKind::kHuge}) {
      EXPECT_EQ(check_matrix(unit, static_cast<int>(kind), {133, 100, 33}, ++seed), "");
    }
  }
  GemmProblem promoted =
      hard_problem(builtin_unit("h100", "e4m3", "fp32"), MatrixKind::kSpread, {37, 200, 2}, 1);
  promoted.schedule = parse_schedule("promote=96");
  EXPECT_EQ(first_difference(product_by_trace(promoted), gemm(promoted, {.threads = 1})), "");
}

TEST(Fast, PromotesAsTheTraceDoes) {
  std::uint64_t seed = 0;
  for (const char* acc : {"fp32", "fp16"}) {
    for (const char* schedule : {"promote=32", "promote=288", "promote=64,split_k=2"}) {
      for (int kind = 0; kind < kMatrixKinds; ++kind) {
        GemmProblem problem = hard_problem(builtin_unit("h100", "e5m2", acc),
                                           static_cast<MatrixKind>(kind), {5, 330, 3}, ++seed);
        problem.schedule = parse_schedule(schedule);
        const Matrix expected = product_by_trace(problem);
        for (const std::string& target : simd_targets()) {
          const ScopedSimdTarget scope(target);
          EXPECT_EQ(first_difference(expected, gemm(problem, {.threads = 1})), "") << seed;
          EXPECT_EQ(first_difference(expected, product_by_elements(problem)), "") << seed;
        }
      }
    }
  }
}

TEST(Fast, PromotesAsTheTraceDoesOnEveryBuiltInUnit) {
  std::uint64_t seed = 0;
  for (const NamedUnit& named : distinct_builtin_units()) {
    if (named.unit.acc.is_integer()) continue;
    for (const MatrixKind kind : {MatrixKind::kSpread, MatrixKind::kSpecial}) {
      GemmProblem problem = hard_problem(named.unit, kind, {1, 270, 2}, ++seed);
      problem.schedule = parse_schedule("promote=128");
      EXPECT_EQ(check_problem(problem, product_by_trace(problem)), "") << named.label();
    }
  }
}

TEST(Fast, EqualsRefOnKeptStripsOfEveryKernel) {
  std::uint64_t seed = 0;
  for (const Unit& unit : units_with_kernels(0)) {
    const GemmProblem problem = hard_problem(unit, MatrixKind::kModerate, {2, 270, 2}, ++seed);
    const Matrix expected = product_on_ref(problem);
    KeptStrips a(1 << 20);
    KeptStrips b(1 << 20);
    ChainBatch batch = batch_of(problem);
    batch.a.kept = &a;
    batch.b.kept = &b;
    // The second round finds the strips of the first, among those of the other targets.
    for (int round = 0; round < 2; ++round) {
      for (const std::string& target : simd_targets()) {
        const ScopedSimdTarget scope(target);
        std::vector<Code> d;
        for (std::size_t i = 0; i < 4; ++i) d.push_back(problem.c->at(i / 2, i % 2));
        const UnitPlan plan(unit);
        ChainRunner(plan).run(batch, d);
        for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(d[i], expected.at(i / 2, i % 2)) << seed;
      }
    }
  }
}

TEST(Fast, EqualsRefOnKeptStripsAndReadsNoCodeAgain) {
  const UnitPlan plan(builtin_unit("h100", "bf16", "fp32"));
  for (const std::string& target : simd_targets()) {
    if (target == "portable") continue;  // it packs nothing
    const ScopedSimdTarget scope(target);
    GemmProblem problem = hard_problem(plan.unit, MatrixKind::kModerate, {1, 300, 40}, 1);
    problem.c.reset();
    const auto product = [&](KeptStrips* kept, std::size_t depth) {
      ChainBatch batch = batch_of(problem);
      batch.b.kept = kept;
      batch.depth = depth;
      std::vector<Code> d(batch.outputs());
      ChainRunner(plan).run(batch, d);
      return d;
    };
    const Matrix expected = product_on_ref(problem);
    KeptStrips roomy(1 << 20);
    KeptStrips full(0);
    const std::vector<Code> d = product(&roomy, 300);
    for (std::size_t col = 0; col < d.size(); ++col) EXPECT_EQ(d[col], expected.at(0, col));
    EXPECT_EQ(product(&full, 300), d);
    EXPECT_EQ(product(&roomy, 290), product(nullptr, 290));
    problem.b.assign(std::vector<Code>(300 * 40));
    EXPECT_EQ(product(&roomy, 300), d);
    EXPECT_NE(product(&full, 300), d);
  }
}

TEST(LongFast, EqualsRefAtTheLimitsOfTheKernels) {
  check_edges(1000, 50);
}

TEST(LongFast, EqualsRefOnRandomGraphs) {
  check_random_graphs(200, 4000);
}

TEST(LongFast, EqualsRefOnBuiltInUnits) {
  for (std::uint64_t round = 1; round <= 4; ++round) check_builtin_units(round, 4000);
}

TEST(LongFast, EqualsRefOnRandomDesigns) {
  check_random_designs(500, 5000);
}

TEST(LongFast, EqualsRefOnDesignsNearTheTunedKernels) {
  check_designs_near_kernels(400, 4000, unit_near_a_kernel);
  check_designs_near_kernels(180, 3000, unit_near_exact_sums);
}

}  // namespace
}  // namespace mmalab
