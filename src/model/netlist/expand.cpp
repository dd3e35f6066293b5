// The wirings. docs/designs.md gives each one's arithmetic.
#include "model/netlist/builder.h"
#include "model/netlist/graph_wiring.h"
#include "support/counts.h"

namespace mmalab {
namespace {

Taps lanes_of(const Taps& bus, const std::vector<int>& lanes) {
  Taps chosen;
  for (const int lane : lanes) chosen.push_back(bus[lane]);
  return chosen;
}

Taps joined(Taps bus, std::optional<Tap> last) {
  if (last) bus.push_back(*last);
  return bus;
}

Aligner uniform_aligner(std::size_t inputs, int kept_bits, Rounding rounding) {
  return {std::vector<AlignerLane>(inputs, {.kept_bits = kept_bits}), rounding};
}

class Expansion {
 public:
  explicit Expansion(const Unit& unit)
      : unit_(unit),
        a_(builder_.decode({Port::kA, unit.a, unit.flush_inputs}, unit.n_fma)),
        b_(builder_.decode({Port::kB, unit.b, unit.flush_inputs}, unit.n_fma)),
        c_(builder_.decode({Port::kC, unit.c_format(), unit.flush_inputs}, 1).front()) {
    if (!unit.scale) return;
    const int count = parts_in(unit.n_fma, unit.scale->lanes);
    Taps scales;
    if (unit.scale->scales_a())
      scales = builder_.decode({Port::kScaleA, unit.scale->format}, count);
    if (unit.scale->scales_b()) {
      const Taps scale_b = builder_.decode({Port::kScaleB, unit.scale->format}, count);
      scales = scales.empty() ? scale_b : builder_.multiply("multiply_scales", {}, scales, scale_b);
    }
    for (int lane = 0; lane < unit.n_fma; ++lane) {
      scale_of_lane_.push_back(scales[lane / unit.scale->lanes]);
    }
  }

  Netlist finish() { return builder_.finish({{}, unit_.acc, unit_.nan(), unit_.saturate}, wire()); }

 private:
  Tap wire() {
    switch (unit_.wiring) {
      case Wiring::kFused:
        return fused(products(product_rules()));
      case Wiring::kSplit:
        return split();
      case Wiring::kExact:
        return add_c_after(exact_sum("", joined(products(product_rules()), c_with_products()),
                                     result_rounder(unit_.rounding)));
      case Wiring::kPairwise:
        return pairwise();
      case Wiring::kGrouped:
        return grouped();
      case Wiring::kScaled4:
        return scaled4();
      case Wiring::kInteger:
      case Wiring::kGraph:  // has an expansion of its own
        break;
    }
    return fixed_point_sum("", joined(products({}), c_), unit_.acc.frac_bits);
  }

  Tap fused(const Taps& terms) {
    const Tap sum = windowed_sum("", joined(terms, c_with_products()));
    return add_c_after(round_result("round", sum));
  }

  Tap split() {
    const Rounder conversion{.grid = grid_of(unit_.via), .signed_zero = true};
    a_ = builder_.round("convert_a", conversion, a_);
    b_ = builder_.round("convert_b", conversion, b_);
    const Taps all = products(product_rules());
    std::optional<Tap> running = c_with_products();
    int pass = 0;
    for (const auto& lanes : unit_.lanes_of_groups()) {
      const std::string suffix = concat("_pass", pass++);
      running = round_result("round" + suffix,
                             windowed_sum(suffix, joined(lanes_of(all, lanes), running)));
    }
    return add_c_after(running.value_or(c_));
  }

  Tap pairwise() {
    Rounder rounder = result_rounder(unit_.rounding);
    rounder.flush = unit_.flush_products;
    Taps level = builder_.round("round_products", rounder, products({}));
    rounder.flush = unit_.flush_outputs;
    for (int depth = 0; level.size() > 1; ++depth) {
      Taps next;
      for (std::size_t i = 0; i + 1 < level.size(); i += 2) {
        next.push_back(
            exact_sum(concat("_l", depth, "_", i / 2), {level[i], level[i + 1]}, rounder));
      }
      if (level.size() % 2 != 0) next.push_back(level.back());
      level = next;
    }
    return exact_sum("_c", {level.front(), c_}, rounder);
  }

  Tap grouped() {
    const Taps all = products(product_rules());
    Taps sums;
    for (const auto& lanes : unit_.lanes_of_groups()) {
      sums.push_back(windowed_sum(concat("_group", sums.size()), lanes_of(all, lanes)));
    }
    // One group that already fits the merge's window needs no second shifter.
    const bool needs_merge =
        sums.size() > 1 || builder_.type_of(sums.front()).frac_bits > unit_.merge_bits;
    const Aligner merge = uniform_aligner(sums.size(), unit_.merge_bits, unit_.merge_rounding);
    const Tap merged = needs_merge ? sum("_merge", merge, sums, adder()) : sums.front();

    // A zero c counts with the least exponent of its format, which is the same as a floor there.
    const int c_floor = builder_.type_of(c_).min_exponent;
    const Aligner with_c{
        {{.kept_bits = unit_.sum_bits}, {.kept_bits = unit_.c_bits, .drop_beyond = unit_.c_drop}},
        unit_.merge_rounding,
        c_floor};
    Tap total = sum("_c", with_c, {merged, c_}, adder());

    if (unit_.normalise_bits) {
      const Grid unbounded =
          unbounded_grid(builder_.type_of(total), *unit_.normalise_bits, unit_.acc.min_exponent());
      const Rounder normaliser{
          .grid = unbounded, .mode = unit_.merge_rounding, .signed_zero = true};
      total = builder_.round("normalise", normaliser, {total}).front();
    }
    return round_result("round", total);
  }

  Tap scaled4() {
    const Taps all = builder_.multiply("multiply", {}, a_, b_);
    Taps sums;
    Taps scales;
    // One multiplier array takes all the groups' sums, so they must have one width.
    const auto groups = unit_.lanes_of_groups();
    if (groups.back().size() != groups.front().size()) {
      throw Error("the scaled4 wiring needs equal groups, and group_lanes = ",
                  groups.front().size(), " does not divide n_fma = ", unit_.n_fma);
    }
    for (const auto& lanes : groups) {
      sums.push_back(fixed_point_sum(concat("_group", sums.size()), lanes_of(all, lanes)));
      scales.push_back(scale_of_lane_[lanes.front()]);
    }
    return fused(builder_.multiply("apply_scales", product_rules(), sums, scales));
  }

  Multiplier product_rules() const {
    Multiplier rules{.normalise = unit_.normalise_products};
    if (unit_.product_overflow) rules.infinite_from = unit_.acc.max_exponent() + 1;
    if (unit_.flush_products) rules.zero_below = unit_.acc.min_exponent();
    return rules;
  }

  // a * b, times the scales if there are any. `rules` act on the finished product.
  Taps products(const Multiplier& rules) {
    if (!unit_.scale) return builder_.multiply("multiply", rules, a_, b_);
    const Taps unscaled = builder_.multiply("multiply", {}, a_, b_);
    return builder_.multiply("apply_scales", rules, unscaled, scale_of_lane_);
  }

  Adder adder() const { return {.cancels_negative = unit_.rounding == Rounding::kDown}; }

  Tap sum(const std::string& suffix, const Aligner& aligner, const Taps& terms, const Adder& tree) {
    return builder_.add("add" + suffix, tree, builder_.align("align" + suffix, aligner, terms));
  }

  // The sum in the unit's own window: F, the floor, the sticky bit and the carry bits.
  Tap windowed_sum(const std::string& suffix, const Taps& terms) {
    const int window =
        unit_.fraction_bits.value_or(builder_.exact_window(terms, unit_.exponent_floor));
    // Rounding to odd one place lower is a sticky bit. Rounding to nearest has a guard bit too.
    const int sticky_bits = unit_.align_rounding == Rounding::kNearestEven ? 2 : 1;
    Aligner aligner = unit_.sticky
                          ? uniform_aligner(terms.size(), window + sticky_bits, Rounding::kToOdd)
                          : uniform_aligner(terms.size(), window, unit_.align_rounding);
    aligner.floor = unit_.exponent_floor;
    Adder tree = adder();
    tree.carry_bits = unit_.carry_bits;
    return sum(suffix, aligner, terms, tree);
  }

  Tap fixed_point_sum(const std::string& suffix, const Taps& terms, int least_window = 0) {
    const int window = std::max(builder_.exact_fixed_window(terms), least_window);
    Aligner aligner = uniform_aligner(terms.size(), window, Rounding::kTowardZero);
    aligner.fixed_point = true;
    return sum(suffix, aligner, terms, adder());
  }

  // The correctly rounded sum. Two terms need only a sticky bit; more need their whole range.
  Tap exact_sum(const std::string& suffix, const Taps& terms, const Rounder& rounder) {
    const int whole = builder_.exact_window(terms);
    const int window = terms.size() == 2
                           ? std::min(whole, builder_.two_term_window(terms[0], terms[1], rounder))
                           : whole;
    const Rounding rounding = window < whole ? Rounding::kToOdd : Rounding::kTowardZero;
    const Tap total = sum(suffix, uniform_aligner(terms.size(), window, rounding), terms,
                          {.cancels_negative = rounder.mode == Rounding::kDown});
    return builder_.round("round" + suffix, rounder, {total}).front();
  }

  Rounder result_rounder(Rounding mode) const {
    return {.grid = grid_of(unit_.acc, unit_.keep.value_or(unit_.acc.frac_bits)),
            .mode = mode,
            .overflow = unit_.overflow,
            .flush = unit_.flush_outputs,
            .signed_zero = unit_.signed_zero,
            .random_bits = is_stochastic(mode) ? unit_.random_bits : 0,
            .tininess = unit_.tininess};
  }

  Tap round_result(const std::string& name, Tap total) {
    return builder_.round(name, result_rounder(unit_.rounding), {total}).front();
  }

  std::optional<Tap> c_with_products() const {
    return unit_.c_place == CPlace::kWithProducts ? std::optional(c_) : std::nullopt;
  }

  Tap add_c_after(Tap rounded) {
    if (unit_.c_place == CPlace::kWithProducts) return rounded;
    return exact_sum("_c", {rounded, c_},
                     result_rounder(unit_.c_rounding.value_or(unit_.rounding)));
  }

  const Unit& unit_;
  NetlistBuilder builder_;
  Taps a_;
  Taps b_;
  Tap c_;
  Taps scale_of_lane_;
};

}  // namespace

Netlist expand(const Unit& unit) {
  validate(unit);
  return unit.wiring == Wiring::kGraph ? expand_graph(unit) : Expansion(unit).finish();
}

}  // namespace mmalab
