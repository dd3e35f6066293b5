#include "identify/probe/feature_tests.h"

#include "model/netlist/changes.h"
#include "vectors/stimulus/dot_builder.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

constexpr int kInC = -1;  // in place of a lane
constexpr int kWidestGap = 44;

// Where a large term, its negative and the small terms go.
struct Layout {
  int large = 0;
  std::optional<int> opposite;
  std::vector<int> small;
};

class FeatureTests {
 public:
  FeatureTests(const Unit& formats, std::uint64_t seed)
      : unit_(formats),
        seed_(seed),
        random_(seed, 0),
        precision_(fraction_width(formats.acc) + 1) {}

  // Does a small term survive beside two large ones that cancel? This shows F, the alignment's
  // rounding and where c enters; with factors just under 2, whether products are normalised.
  void window() {
    const std::array<Layout, 4> layouts{{{0, 1, {2}}, {1, 2, {0}}, {0, kInC, {1}}, {0, 1, {kInC}}}};
    for (int gap = 1; gap <= kWidestGap; ++gap) {
      for (const Layout& layout : layouts) {
        for (const Pattern small : {Pattern::kZeros, Pattern::kShort, Pattern::kRandom}) {
          add("window test", layout, gap, Pattern::kZeros, small);
        }
        add("normalisation test", layout, gap, Pattern::kOnes, Pattern::kZeros);
      }
    }
  }

  // Which way does one small term move a large one? This shows each rounding, and the precision.
  void rounding() {
    const std::array<Layout, 3> layouts{{{kInC, {}, {0}}, {0, {}, {kInC}}, {0, {}, {1}}}};
    for (int gap = 1; gap <= std::max(precision_ + 4, kWidestGap); ++gap) {
      const int repeats = std::abs(gap - precision_) <= 1 ? 8 : 1;
      for (int i = 0; i < repeats; ++i) {
        for (const Layout& layout : layouts) {
          add("rounding test", layout, gap, Pattern::kOneBit, Pattern::kZeros);
          add("rounding test", layout, gap, Pattern::kZeros, Pattern::kRandom);
        }
      }
    }
  }

  // The same three terms in far-apart lanes: which of them meet before anything is rounded? This
  // shows N, the groups and their order.
  void lanes() {
    constexpr std::array kSpans{4, 6, 8, 8, 12, 16, 16, 24, 32, 32, 40, 64};
    for (int i = 0; i < 1200; ++i) {
      const int span = random_.one_in(24) ? 2 * kMostLanes : random_.pick(kSpans);
      std::vector<int> lanes;
      while (lanes.size() < 3) {
        const int lane = random_.between(0, span - 1);
        if (std::ranges::count(lanes, lane) == 0) lanes.push_back(lane);
      }
      const std::array<Layout, 4> layouts{{{lanes[0], lanes[1], {lanes[2]}},
                                           {lanes[0], kInC, {lanes[1]}},
                                           {kInC, {}, {lanes[0], lanes[1]}},
                                           {lanes[0], {}, {lanes[1], lanes[2]}}}};
      const Layout& layout = layouts[random_.one_in(3) ? 0 : random_.between(0, 3)];
      const int gap =
          layout.opposite ? random_.between(10, kWidestGap) : precision_ + random_.between(-1, 1);
      add("lane test", layout, gap, Pattern::kZeros,
          random_.one_in(2) ? Pattern::kZeros : Pattern::kRandom);
    }
  }

  // The ends of the range: flushing, the floor, overflow, the signs of zeros and the NaN.
  void extremes() {
    using enum StimulusKind;
    for (const StimulusKind kind : {kSubnormal, kFloor, kOverflow, kZero, kSpecial, kRange}) {
      const std::string source = name_in(kStimulusKindNames, kind) + " test";
      for (int i = 0; i < 120; ++i) {
        const StimulusOptions options{seed_, kind, 1 + i % 3};
        questions_.push_back({stimulus_at(guess(), options, questions_.size()), source});
      }
    }
  }

  // Fuller rows, for what three terms cannot show: carries, and sums that lose bits only in bulk.
  void blocks() {
    for (int i = 0; i < 600; ++i) {
      const StimulusOptions options{seed_, i % 8 == 0 ? StimulusKind::kCarry : StimulusKind::kMix};
      questions_.push_back({stimulus_at(guess(), options, questions_.size()), "block test"});
    }
  }

  std::vector<Question> finish() { return std::move(questions_); }

 private:
  // What the generator aims at. It reads the netlist, so this must be buildable.
  Unit guess() {
    Unit unit = unit_;
    unit.n_fma = 1 << random_.between(1, 5);
    unit.fraction_bits = random_.between(8, 38);
    unit.rounding = random_.one_in(2) ? Rounding::kNearestEven : Rounding::kTowardZero;
    return is_buildable(unit) ? unit : unit_;
  }

  // The large term's exponent, with the small ones `gap` below it; all normal, if that can be.
  std::optional<int> place(const Layout& layout, int gap) {
    const ExponentRange lift{gap, gap};
    for (const auto range_of : {normal_range, finite_range}) {
      ExponentRange products = range_of(unit_.a) + range_of(unit_.b);
      if (unit_.scale) {
        products = products + range_of(unit_.scale->format) + range_of(unit_.scale->format);
      }
      const auto range_at = [&](int lane) {
        return lane == kInC ? range_of(unit_.c_format()) : products;
      };
      const ExponentRange choices = range_at(layout.large) &
                                    range_at(layout.opposite.value_or(layout.large)) &
                                    (range_at(layout.small.front()) + lift);
      const ExponentRange result = range_of(unit_.acc);
      for (const ExponentRange range : {choices & result & (result + lift),
                                        choices & (layout.opposite ? result + lift : result)}) {
        if (!range.empty()) return random_.between(range.low, range.high);
      }
    }
    return std::nullopt;
  }

  void add(const char* source, const Layout& layout, int gap, Pattern large, Pattern small) {
    const auto top = place(layout, gap);
    if (!top) return;
    const int last_lane =
        std::max({0, layout.large, layout.opposite.value_or(0), std::ranges::max(layout.small)});
    DotBuilder builder(unit_, last_lane + 1, random_);
    const auto put = [&](int lane, const TermSpec& term) {
      builder.confine(std::max(lane, 0), 1);
      return lane == kInC ? builder.add_c(term) : builder.add_product(term);
    };
    const bool negative = random_.one_in(2);
    put(layout.large, {*top, negative, large});
    if (layout.opposite == kInC) {
      builder.cancel_with_c();
    } else if (layout.opposite) {
      put(*layout.opposite, {*top, !negative, large});
    }
    for (const int lane : layout.small) put(lane, {*top - gap, random_.one_in(2), small});
    questions_.push_back({std::move(builder.dot()), source});
  }

  const Unit& unit_;
  std::uint64_t seed_;
  RandomStream random_;
  int precision_;
  std::vector<Question> questions_;
};

}  // namespace

std::vector<Question> feature_tests(const Unit& formats, std::uint64_t seed) {
  FeatureTests tests(formats, seed);
  tests.window();
  tests.rounding();
  tests.lanes();
  tests.extremes();
  tests.blocks();
  return tests.finish();
}

}  // namespace mmalab
