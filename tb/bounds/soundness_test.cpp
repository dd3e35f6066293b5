// No vector breaks a bound.
#include <gtest/gtest.h>

#include <map>

#include "model/netlist/knobs.h"
#include "support/random.h"
#include "tb/bounds/referee.h"
#include "tb/common/test_units.h"

namespace mmalab {
namespace {

std::string described(const Unit& unit) {
  std::string text;
  for (const Setting& setting : settings_between(default_unit(Wiring::kFused), unit))
    text += concat(setting.text(), " ");
  return text;
}

void print_tally(const std::string& what, const Tally& tally) {
  std::cout << what << ": " << tally.hard << " hard vectors and " << tally.climbed
            << " of the search; the worst used " << tally.worst << " of its bound\n";
}

// False if the design is refused.
bool check_unit(const Unit& unit, std::uint64_t seed, std::size_t count, Tally& total,
                const Schedule& schedule = {}) {
  const std::size_t depth = schedule != Schedule() ? 5 * unit.n_fma + seed % 23
                            : seed % 3 == 0        ? unit.n_fma
                                                   : 1 + seed % (3 * unit.n_fma);
  for (const OperandSet operands : {OperandSet::kAll, OperandSet::kNormal}) {
    std::optional<Referee> referee;
    try {
      referee.emplace(BoundQuestion{unit, depth, schedule, operands, seed % 7 != 6});
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("no bound: ")) << error.what();
      return false;
    }
    const Tally tally = referee->search(seed, count);
    EXPECT_LE(tally.worst, 1) << "seed " << seed << ", K = " << depth << ", "
                              << schedule_text(schedule) << ": " << described(unit);
    total = {total.hard + tally.hard, total.climbed + tally.climbed,
             std::max(total.worst, tally.worst)};
  }
  return true;
}

// Until so many have a bound. Most random graphs are no dot product.
Tally check_random(Unit (*make)(std::uint64_t), std::uint64_t designs, std::size_t count) {
  Tally tally;
  std::uint64_t seed = 0;
  for (std::uint64_t bounded = 0; bounded < designs && seed < 20 * designs; ++seed)
    bounded += check_unit(make(seed), seed, count, tally) ? 1 : 0;
  print_tally(concat(designs, " of ", seed, " designs"), tally);
  EXPECT_GT(tally.hard, designs * count);
  return tally;
}

Schedule random_schedule(const Unit& unit, std::uint64_t seed) {
  RandomStream random(seed, 3);
  const auto one_of = [&](const std::vector<std::string>& choices) {
    return choices[random.between(0, static_cast<int>(choices.size()) - 1)];
  };
  std::string text = one_of({"c_order=auto", "c_order=last"});
  text += one_of({"", concat(",promote=", unit.n_fma), concat(",promote=", 2 * unit.n_fma)});
  text += one_of({"", ",split_k=3,partial=bf16", ",split_k=4,reduce=fp16,split_order=tree",
                  ",split_k=2,split_order=serial", ",split_k=5,split_order=descending"});
  text += one_of({"", "", ",steps=deal(4,2) add(tree)", ",steps=residue(32) runs(64)"});
  text +=
      one_of({",out=fp32", ",out=fp16", ",out=bf16,out_rounding=rz", ",out=e5m2,out_rounding=ru"});
  return parse_schedule(text, {});
}

void check_schedules(std::uint64_t seeds, std::size_t count) {
  const std::vector<NamedUnit> units = distinct_builtin_units();
  Tally tally;
  std::uint64_t bounded = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const Unit& unit = units[mix_bits(seed) % units.size()].unit;
    bounded += check_unit(unit, seed, count, tally, random_schedule(unit, seed)) ? 1 : 0;
  }
  print_tally(concat(bounded, " of ", seeds, " schedules"), tally);
  EXPECT_GT(bounded, seeds / 2);
}

// Every a, b and c of a unit with two lanes.
void check_every_vector(const Unit& unit) {
  const int bits = unit.a.bits();
  for (const OperandSet operands : {OperandSet::kAll, OperandSet::kNormal}) {
    const Referee referee({unit, 2, {}, operands});
    double worst = 0;
    for (Code all = 0; all >> (4 * bits + unit.c_format().bits()) == 0; ++all) {
      const auto field = [&](int i) { return low_bits(all >> (i * bits), bits); };
      worst = std::max(
          worst, referee.used_by({{field(0), field(1)}, {field(2), field(3)}, all >> (4 * bits)})
                     .value_or(0));
    }
    EXPECT_LE(worst, 1) << described(unit);
    EXPECT_GT(worst, 0) << described(unit);
  }
}

// The result has few bits too, but the range that keeps most sums from overflowing.
Unit tiny_unit(const char* operands, std::string_view knobs) {
  std::vector<Setting> settings{
      {"a", operands}, {"b", operands}, {"c", "binary4p2sf"}, {"acc", "binary6p2sf"}};
  for (auto word = take_word(knobs); !word.empty(); word = take_word(knobs))
    settings.push_back(parse_setting(word));
  return with_settings(default_unit(Wiring::kFused), settings);
}

constexpr std::array kTinyKnobs{
    "n_fma=2 fraction_bits=1 rounding=rz",
    "n_fma=1 fraction_bits=2 align_rounding=rd exponent_floor=1",
    "wiring=pairwise n_fma=2 flush_inputs=true flush_outputs=true",
    "wiring=exact n_fma=2 c_place=after rounding=ru",
    "wiring=grouped n_fma=2 groups=2 fraction_bits=2 merge_bits=1 sum_bits=2 c_bits=1 c_drop=1",
    "wiring=split n_fma=2 group_lanes=1 fraction_bits=1"};

TEST(Bounds, HoldForEveryVectorOfThreeBits) {
  for (const char* knobs : kTinyKnobs) check_every_vector(tiny_unit("binary3p2sf", knobs));
}

TEST(Bounds, HoldOnRandomDesigns) {
  check_random(random_unit, 25, 100);
}

TEST(Bounds, HoldOnRandomGraphs) {
  check_random(random_graph, 15, 100);
}

TEST(Bounds, HoldWithSchedules) {
  check_schedules(3, 30);
}

TEST(Bounds, OneJustBelowItsWitnessIsBroken) {
  for (const BoundPart part : {BoundPart::kRelative, BoundPart::kAbsolute}) {
    Referee referee({builtin_unit("h100", "bf16", "fp32"), 16});
    EXPECT_LE(referee.search(1, 10).worst, 1);
    referee.weaken(part);
    EXPECT_GT(referee.search(1, 10).worst, 1);
  }
}

TEST(LongBounds, HoldForEveryVectorOfFourBits) {
  for (const char* knobs : kTinyKnobs) check_every_vector(tiny_unit("e2m1", knobs));
}

TEST(LongBounds, HoldOnRandomDesigns) {
  EXPECT_GE(check_random(random_unit, 180, 2000).hard + check_random(random_graph, 90, 2000).hard,
            1'000'000);
}

TEST(LongBounds, HoldWithSchedules) {
  check_schedules(20, 200);
}

TEST(LongBounds, HoldOnAMillionVectorsForEachWiring) {
  constexpr std::size_t kMillion = 1'000'000;
  std::map<Wiring, std::vector<Unit>> units;
  for (const NamedUnit& named : distinct_builtin_units())
    units[named.unit.wiring].push_back(named.unit);
  for (const auto& [wiring, list] : units) {
    Tally tally;
    // Each unit has a turn, and where there are few, each has several depths.
    const std::size_t turns = std::max<std::size_t>(list.size(), 24);
    for (std::uint64_t seed = 0; seed < turns || tally.hard < kMillion; ++seed) {
      ASSERT_TRUE(check_unit(list[seed % list.size()], seed, kMillion / turns / 2 + 1, tally));
    }
    print_tally(name_in(kWiringNames, wiring), tally);
  }
}

}  // namespace
}  // namespace mmalab
