// No vector breaks a bound. The exact values here are summed apart from the search for witnesses.
#include <gtest/gtest.h>

#include <cmath>

#include "bounds/witness.h"
#include "model/engine/ref.h"
#include "model/netlist/knobs.h"
#include "tb/common/test_units.h"
#include "vectors/explain/outcome.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

class Referee {
 public:
  explicit Referee(BoundQuestion question)
      : question_(std::move(question)),
        bound_(derive_bound(question_)),
        relative_(bound_.relative.total().value()),
        absolute_(bound_.absolute.total().value()),
        engine_(make_ref_engine(question_.unit)) {}

  // The error over its bound; nothing for a vector that the bound does not speak of.
  std::optional<double> used_by(const Dot& dot) const {
    const Unit& unit = question_.unit;
    const auto belong = [&](const std::vector<Code>& codes, const Format& format) {
      return std::ranges::all_of(
          codes, [&](Code code) { return belongs_to(question_.operands, format, code); });
    };
    if (!belong(dot.a, unit.a) || !belong(dot.b, unit.b) || !belong({dot.c}, unit.c_format()) ||
        (unit.scale &&
         !(belong(dot.scale_a, unit.scale->format) && belong(dot.scale_b, unit.scale->format)))) {
      return std::nullopt;
    }
    Real exact(unit.c_format(), dot.c);
    Real size = exact.abs();
    for (std::size_t k = 0; k < dot.a.size(); ++k) {
      const Real product = exact_product(unit, dot, k);
      exact = exact + product;
      size = size + product.abs();
    }
    if (bound_.safe_exponent && power_of_two(*bound_.safe_exponent) < size) return std::nullopt;
    const Real d = question_.schedule == Schedule()
                       ? Real(unit.acc, engine_->evaluate_one(dot))
                       : Real(question_.schedule.out.value_or(unit.acc),
                              gemm(question_.problem_of(dot), {.threads = 1}).at(0, 0));
    const Real error = (d - exact).abs();
    if (!error.is_finite()) return INFINITY;
    return error.is_zero() ? 0 : (error / (relative_ * size + absolute_)).double_above();
  }

  // Hard vectors, then both witnesses, then a climb from the worst of these. Returns the worst.
  double worst_of(std::uint64_t seed, std::size_t count, std::size_t& judged) const {
    const Unit& unit = question_.unit;
    std::vector<Dot> dots =
        make_stimulus(unit, {seed, StimulusKind::kMix, static_cast<int>(question_.depth)}, count);
    for (const BoundPart part : {BoundPart::kRelative, BoundPart::kAbsolute})
      dots.push_back(find_witness(question_, bound_, part).dot);
    double worst = 0;
    Dot hardest = dots.back();
    const auto judge = [&](const Dot& dot) {
      const auto used = used_by(dot);
      judged += used ? 1 : 0;
      if (used >= worst) std::tie(worst, hardest) = std::pair(used.value_or(0), dot);
    };
    for (const Dot& dot : dots) judge(dot);
    RandomStream random(seed, 2);
    for (std::size_t step = 0; step < count; ++step) {
      Dot dot = hardest;
      const int place = random.between(0, 2 * static_cast<int>(dot.a.size()));
      const Format& format = place == 0 ? unit.c_format() : place % 2 == 1 ? unit.a : unit.b;
      Code& code = place == 0 ? dot.c : (place % 2 == 1 ? dot.a : dot.b)[(place - 1) / 2];
      code ^= Code{1} << random.between(0, format.bits() - 1);
      dot.position = random.next();
      judge(dot);
    }
    return worst;
  }

  void scale_relative(const Real& to) { relative_ = to; }
  const ErrorBound& bound() const { return bound_; }

 private:
  BoundQuestion question_;
  ErrorBound bound_;
  Real relative_;
  Real absolute_;
  std::unique_ptr<Engine> engine_;
};

std::string described(const Unit& unit) {
  std::string text;
  for (const Setting& setting : settings_between(default_unit(Wiring::kFused), unit))
    text += concat(setting.knob, "=", setting.value, " ");
  return text;
}

// False if the design is refused.
bool check_unit(const Unit& unit, std::uint64_t seed, std::size_t count, std::size_t& judged,
                const Schedule& schedule = {}) {
  const std::size_t depth = schedule != Schedule() ? 150
                            : seed % 3 == 0        ? unit.n_fma
                                                   : 1 + seed % (3 * unit.n_fma);
  for (const OperandSet operands : {OperandSet::kAll, OperandSet::kNormal}) {
    std::optional<Referee> referee;
    try {
      referee.emplace(BoundQuestion{unit, depth, schedule, operands});
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("no bound: ")) << error.what();
      return false;
    }
    EXPECT_LE(referee->worst_of(seed, count, judged), 1)
        << "seed " << seed << ", K = " << depth << ": " << described(unit);
  }
  return true;
}

void check_random(Unit (*make)(std::uint64_t), std::uint64_t seeds, std::size_t count) {
  std::size_t judged = 0;
  std::uint64_t bounded = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed)
    bounded += check_unit(make(seed), seed, count, judged) ? 1 : 0;
  std::cout << bounded << " of " << seeds << " designs bounded, " << judged << " vectors judged\n";
  EXPECT_GT(bounded, seeds / 20);
  EXPECT_GT(judged, bounded * count);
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
  check_random(random_unit, 60, 100);
}

TEST(Bounds, HoldOnRandomGraphs) {
  check_random(random_graph, 60, 100);
}

TEST(Bounds, HoldWithSchedules) {
  std::size_t judged = 0;
  for (const char* text : {"promote=32", "split_k=3,partial=bf16,out=fp16",
                           "split_k=4,reduce=fp16,split_order=tree,c_order=last"}) {
    EXPECT_TRUE(
        check_unit(builtin_unit("h100", "e4m3", "fp32"), 1, 30, judged, parse_schedule(text, {})));
  }
}

TEST(Bounds, OneJustBelowItsWitnessIsBroken) {
  const BoundQuestion question{builtin_unit("h100", "fp16", "fp32"), 16};
  Referee referee(question);
  const Real attained = find_witness(question, referee.bound(), BoundPart::kRelative).attained;
  referee.scale_relative(attained - attained.times_power_of_two(-20));
  std::size_t judged = 0;
  EXPECT_GT(referee.worst_of(1, 10, judged), 1);
}

TEST(LongBounds, HoldForEveryVectorOfFourBits) {
  for (const char* knobs : kTinyKnobs) check_every_vector(tiny_unit("e2m1", knobs));
}

TEST(LongBounds, HoldOnRandomDesignsAndGraphs) {
  check_random(random_unit, 1000, 500);
  check_random(random_graph, 1000, 500);
}

TEST(LongBounds, HoldOnAMillionVectorsForEachWiring) {
  std::map<Wiring, std::vector<Unit>> units;
  for (const NamedUnit& named : distinct_builtin_units())
    units[named.unit.wiring].push_back(named.unit);
  for (const auto& [wiring, list] : units) {
    std::size_t judged = 0;
    for (std::uint64_t seed = 0; seed < list.size() || judged < 1'000'000; ++seed) {
      ASSERT_TRUE(check_unit(list[seed % list.size()], seed, 4000, judged));
    }
  }
}

}  // namespace
}  // namespace mmalab
