#include "vectors/stimulus/recipes.h"

#include "vectors/stimulus/landmarks.h"

namespace mmalab {
namespace {

constexpr std::array kPlainPatterns{Pattern::kZeros, Pattern::kZeros,  Pattern::kZeros,
                                    Pattern::kShort, Pattern::kOneBit, Pattern::kRandom};

// Vectors come one at a time, in long runs for one unit, and expanding it costs more than a vector.
const Landmarks& landmarks_for(const Unit& unit) {
  thread_local std::optional<std::pair<Unit, Landmarks>> latest;
  if (!latest || latest->first != unit) latest = {unit, landmarks_of(expand(unit))};
  return latest->second;
}

class Recipes {
 public:
  Recipes(const Unit& unit, RandomStream& random, DotBuilder& builder)
      : unit_(unit),
        random_(random),
        builder_(builder),
        marks_(landmarks_for(unit)),
        products_(product_range(unit)),
        results_(finite_range(unit.acc)),
        least_normal_(normal_range(unit.acc).low),
        result_bits_(marks_.result_bits.value_or(fraction_width(unit.acc))),
        is_nearest_(marks_.rounds_to_nearest ? !marks_.rounds_otherwise || random.one_in(2)
                                             : !marks_.rounds_otherwise) {}

  // Bell-shaped values around 1, as in a network's weights.
  void ordinary() {
    const auto value = [&](const Format& format) {
      if (format.is_integer()) return random_.bits(std::min(format.bits(), 20));
      std::int64_t sum = 0;
      for (int i = 0; i < 4; ++i) sum += random_.between(-(1 << 20), 1 << 20);
      const int exponent = bit_length(static_cast<std::uint64_t>(sum < 0 ? -sum : sum)) - 21;
      if (exponent < finite_range(format).low && format.has_zero) return Code{0};
      return code_near(format, sum < 0, exponent, random_.next());
    };
    Dot& dot = builder_.dot();
    for (auto* codes : {&dot.a, &dot.b}) {
      for (Code& code : *codes) code = value(codes == &dot.a ? unit_.a : unit_.b);
    }
    dot.c = value(unit_.c_format());
    if (!unit_.scale) return;
    for (auto* codes : {&dot.scale_a, &dot.scale_b}) {
      for (Code& code : *codes) {
        const int exponent = random_.between(-3, 3);
        code = code_near(unit_.scale->format, false, exponent, random_.next());
      }
    }
  }

  void range() {
    const int top = usual_exponent();
    const int spread = random_.one_in(4) ? products_.high - products_.low : window() + 4;
    scatter(some_lanes(), top, spread);
    if (!random_.one_in(4)) builder_.add_c(any_term(top + random_.between(-spread, spread)));
  }

  // The large terms cancel, so that d shows what alignment did to the small ones.
  void cancel() {
    const int top = usual_exponent();
    const int pairs = random_.between(0, std::min(builder_.free_lanes() / 2, 2));
    for (int i = 0; i < pairs; ++i) builder_.add_cancelling_pair(any_term(top - 2 * i));
    const int reach = window();
    const int drop = pairs == 0 ? 0 : random_.between(0, reach);
    const int spread = random_.between(0, reach + 2 - drop);
    scatter(some_lanes(), top - drop, spread);
    if (pairs == 0 || random_.one_in(2)) {
      if (!builder_.has_c()) builder_.cancel_with_c();
    } else if (random_.one_in(2)) {
      builder_.add_c(any_term(top - random_.between(0, reach + 2)));
    }
  }

  // Terms of one sign and size, whose sum needs every carry bit.
  void carry() {
    const bool at_top = unit_.acc.is_integer() || random_.one_in(8);
    TermSpec term = any_term(at_top ? products_.high : usual_exponent());
    if (random_.one_in(2)) term.pattern = Pattern::kOnes;
    const int lanes = builder_.free_lanes();
    const int count = random_.one_in(2) ? lanes : random_.between(1, lanes);
    for (int i = 0; i < count; ++i) builder_.add_product(term);
    if (random_.one_in(2)) {
      builder_.add_c(term);
    } else {
      crumbs(term.exponent - window());
    }
  }

  // Small terms at the last bit of a window, under large ones that cancel or that leave the sum
  // on a rounding boundary, where the least crumb changes d.
  void edge() {
    if (marks_.window_under_c && random_.one_in(4)) return edge_under_c(*marks_.window_under_c);
    const int reach = window();
    const int top = top_exponent(reach);
    const bool cancels = products_.holds(top) && !random_.one_in(3);
    if (cancels) {
      builder_.add_cancelling_pair(plain_term(top));
      if (top - reach < results_.low || random_.one_in(4)) {
        boundary(top - random_.between(0, reach));
      }
    } else {
      boundary(top);
    }
    crumbs(top - reach);
  }

  // The same, with every term below the floor, which then decides where the window ends.
  void floor() {
    Landmarks::Floor aim;
    if (!marks_.floors.empty() && !random_.one_in(4)) {
      aim = one_of(marks_.floors);
    } else {
      aim.level = least_normal_ - random_.between(0, result_bits_ + 2);
      aim.reach = marks_.first_windows.empty() ? result_bits_ : one_of(marks_.first_windows);
    }
    const int level = aim.level;
    const int reach = random_.one_in(4) ? window() : aim.reach;
    // A subnormal c has the least normal exponent, which is often above the floor.
    const bool products_only = level < least_normal_ && !random_.one_in(8);
    const auto place = [&](const TermSpec& term) {
      return products_only ? builder_.add_product(term) : builder_.add(term);
    };
    const int last_bit = last_bit_at(least_normal_);
    if (marks_.inner_bits && random_.one_in(2)) {
      // The least result or zero, less half of the first rounding's last place, and a crumb.
      const bool negative = random_.one_in(2);
      if (!random_.one_in(4)) place({last_bit, negative});
      place({least_normal_ - *marks_.inner_bits - 1, !negative});
      if (!random_.one_in(4)) place({level - reach - random_.between(0, 1), !negative});
      return;
    }
    if (random_.one_in(2)) {
      // The least result, or half of it, and the one crumb that would tip it.
      const bool negative = random_.one_in(2);
      const int crumb = level - reach - random_.between(0, 1);
      builder_.add_far_apart({crumb, negative == is_nearest_},
                             {std::min(last_bit - (is_nearest_ ? 1 : 0), level), negative});
      return;
    }
    if (level - reach < last_bit + 2 || random_.one_in(3)) {
      const int size = random_.between(-1, 1);
      place({std::min(last_bit + size, level), random_.one_in(2)});
    }
    if (random_.one_in(4)) {
      scatter(some_lanes(), level - 1, reach);
      return;
    }
    do {
      const int offset = random_.between(-2, 1);
      place(plain_term(level - reach + offset));
    } while (random_.one_in(3));
  }

  // Totals that are representable or halfway between two values, exactly or nearly.
  void tie() {
    if (random_.one_in(2)) {
      const int top = top_exponent(result_bits_ + 1);
      boundary(top);
      if (random_.one_in(2)) crumbs(top - result_bits_ - random_.between(2, 14));
      return;
    }
    const int top = usual_exponent();
    const int count = some_lanes();
    scatter(count, top, random_.between(0, result_bits_));
    if (const auto exponent = builder_.sum_exponent()) {
      builder_.round_off_with_c(last_bit_at(*exponent) - 1);
    }
  }

  // Subnormal operands, or products and results around the accumulator's least normal value.
  void subnormal() {
    if (!marks_.flush_levels.empty() && random_.one_in(3))
      return just_below(one_of(marks_.flush_levels));
    if (random_.one_in(8)) return cancel_to_last_place();
    if (random_.one_in(6)) {
      builder_.add_c(any_term(least_normal_ - random_.between(1, result_bits_ + 1)));
      return;
    }
    if (random_.one_in(2)) {
      const int top = least_normal_ + random_.between(-result_bits_ - 2, 2);
      if (random_.one_in(2)) builder_.add(any_term(least_normal_ + random_.between(-1, 1)));
      const int count = some_lanes();
      scatter(count, top, random_.between(0, 4));
      if (random_.one_in(3)) builder_.add_c(any_term(top));
      return;
    }
    Dot& dot = builder_.dot();
    const int top = products_.low + random_.between(0, (products_.high - products_.low) / 2);
    if (random_.one_in(2)) {
      const int spread = window();
      scatter(some_lanes(), top, spread);
    }
    do {
      const int lane = any_lane();
      const bool in_a = random_.one_in(2);
      dot.a[lane] = in_a ? subnormal_code(unit_.a) : finite_code(unit_.a);
      dot.b[lane] = in_a ? finite_code(unit_.b) : subnormal_code(unit_.b);
    } while (random_.one_in(2));
    if (random_.one_in(3)) dot.c = subnormal_code(unit_.c_format());
  }

  // Totals around the largest finite value, and products beyond it that may cancel.
  void overflow() {
    const int top = results_.high;
    if (random_.one_in(2)) {
      const bool negative = random_.one_in(2);
      builder_.add_c({top, negative, Pattern::kOnes});
      for (int count = some_lanes(); count > 0; --count) {
        TermSpec term = plain_term(top - result_bits_ + random_.between(-2, 1));
        if (!random_.one_in(4)) term.negative = negative;
        builder_.add_product(term);
      }
      return;
    }
    if (random_.one_in(2)) builder_.add_cancelling_pair(any_term(top + random_.between(-1, 2)));
    const int count = random_.between(0, 3);
    scatter(count, top + 1, 3);
    if (random_.one_in(2)) builder_.add_c(any_term(top));
  }

  // Zeros of both signs, sums that cancel exactly, and sums that underflow.
  void zero() {
    Dot& dot = builder_.dot();
    const bool all_negative = random_.one_in(2);
    for (std::size_t lane = 0; lane < dot.a.size(); ++lane) {
      dot.a[lane] = zero_code(unit_.a, all_negative || random_.one_in(2));
      dot.b[lane] = code_near(unit_.b, false, within(finite_range(unit_.b)));
      if (!unit_.b.is_integer() && random_.one_in(2)) dot.b[lane] = 0;
    }
    dot.c = zero_code(unit_.c_format(), !random_.one_in(4));
    if (random_.one_in(4)) builder_.add_cancelling_pair(any_term(usual_exponent()));
    if (random_.one_in(3)) builder_.add_product(any_term(results_.low - random_.between(0, 4)));
  }

  void special() {
    if (random_.one_in(2)) range();
    Dot& dot = builder_.dot();
    do {
      const int lane = any_lane();
      const int port = random_.between(0, unit_.scale ? 5 : 3);
      if (port < 3) {
        dot.a[lane] = port == 1 ? finite_code(unit_.a) : draw_special(unit_.a, random_);
        dot.b[lane] = port == 0 ? finite_code(unit_.b) : draw_special(unit_.b, random_);
      } else if (port == 3 || !unit_.scale) {
        dot.c = draw_special(unit_.c_format(), random_);
      } else {
        const auto lists = builder_.scale_lists();
        (*(port == 4 ? lists.front() : lists.back()))[lane / unit_.scale->lanes] =
            draw_special(unit_.scale->format, random_);
      }
    } while (random_.one_in(2));
  }

 private:
  int within(ExponentRange range) { return random_.between(range.low, range.high); }
  int any_lane() { return random_.between(0, static_cast<int>(builder_.dot().a.size()) - 1); }

  template <typename Value>
  Value one_of(const std::vector<Value>& values) {
    return values.size() == 1 ? values.front() : random_.pick(values);
  }

  // The weight of the last bit of a result that has this exponent.
  int last_bit_at(int exponent) const {
    return unit_.acc.is_integer() ? results_.low : std::max(exponent, least_normal_) - result_bits_;
  }

  // A few, or all that are free.
  int some_lanes() {
    const int lanes = std::max(builder_.free_lanes(), 1);
    return random_.one_in(3) ? lanes : random_.between(1, std::min(lanes, 4));
  }

  // A list in braces is evaluated from left to right.
  TermSpec any_term(int exponent) {
    return {exponent, random_.one_in(2), random_.pick(kAllPatterns)};
  }
  TermSpec plain_term(int exponent) {
    return {exponent, random_.one_in(2), random_.pick(kPlainPatterns)};
  }

  Code code_in(const Format& format, ExponentRange range) {
    const TermSpec term = any_term(within(range));
    return code_near(format, term.negative, term.exponent,
                     draw_fraction(format, term.pattern, random_));
  }
  Code finite_code(const Format& format) { return code_in(format, finite_range(format)); }
  Code subnormal_code(const Format& format) {
    const int low = finite_range(format).low;
    return code_in(format, {low, std::max(normal_range(format).low - 1, low)});
  }

  // One that both a product and a result can have, if there is such.
  int usual_exponent() {
    const ExponentRange both = products_ & normal_range(unit_.acc);
    return within(both.empty() || random_.one_in(16) ? products_ : both);
  }

  // One for a large term, such that some other term can lie `reach` bits below it.
  int top_exponent(int reach) {
    const ExponentRange c = finite_range(unit_.c_format());
    const ExponentRange lift{reach + 1, reach + 1};
    const bool top_is_c = random_.one_in(4);
    const ExponentRange low = !top_is_c && random_.one_in(4) ? c : products_;
    for (const ExponentRange choices :
         {(top_is_c ? c : products_) & (low + lift) & (results_ + ExponentRange{0, reach}),
          products_ & (c + lift), c & (products_ + lift)}) {
      if (!choices.empty()) return within(choices);
    }
    return usual_exponent();
  }

  // How far below the largest term one of the unit's steps stops keeping bits.
  int window() {
    if (random_.one_in(8)) return random_.between(1, std::max(2 * result_bits_, 40) + 8);
    if (!marks_.later_windows.empty() && !random_.one_in(3)) return one_of(marks_.later_windows);
    const bool has_window = !marks_.first_windows.empty();
    return has_window && !random_.one_in(8) ? one_of(marks_.first_windows) : result_bits_ + 1;
  }

  void scatter(int count, int top, int spread) {
    const bool is_dense = random_.one_in(2);
    for (int i = 0; i < count; ++i) {
      TermSpec term = any_term(top - (i == 0 ? 0 : random_.between(0, spread)));
      if (is_dense) term.pattern = Pattern::kRandom;
      builder_.add_product(term);
    }
  }

  // A value that the accumulator holds, and often half of its last place too.
  void boundary(int exponent) {
    builder_.add(plain_term(exponent));
    const int half = last_bit_at(exponent) - 1;
    if (is_nearest_ != random_.one_in(4) && half < exponent) {
      const int offset = random_.one_in(4) ? -1 : 0;  // for a sum just under a power of two
      builder_.add({half + offset, random_.one_in(2)});
    }
  }

  // c on a rounding boundary, and one product at the end of the window that c then sets.
  void edge_under_c(int reach) {
    const ExponentRange choices =
        normal_range(unit_.c_format()) & (products_ + ExponentRange{reach + 1, reach + 1});
    const int top = choices.empty() ? usual_exponent() : within(choices);
    builder_.add_c(plain_term(top));
    const int bits = marks_.inner_bits.value_or(result_bits_);
    if (is_nearest_ || marks_.inner_bits) builder_.add_product({top - bits - 1, random_.one_in(2)});
    builder_.add_product({top - reach - random_.between(0, 1), random_.one_in(2)});
  }

  // A power of two, less about a last place of the binade below: the tests of tininess differ here.
  void just_below(int exponent) {
    const bool negative = random_.one_in(2);
    builder_.add({exponent, negative});
    TermSpec crumb = plain_term(exponent - result_bits_ - random_.between(0, 3));
    crumb.negative = !negative;
    builder_.add_product(crumb);
  }

  // A small product and a c just short of its negative: a subnormal sum of normal terms.
  void cancel_to_last_place() {
    const int least =
        random_.one_in(2) ? products_.low : normal_range(unit_.a).low + normal_range(unit_.b).low;
    builder_.add_product(plain_term(std::max(least, least_normal_) + random_.between(0, 1)));
    builder_.cancel_with_c();
    Code& c = builder_.dot().c;
    if (exponent_of(unit_.c_format(), c)) c -= Code{1} << unit_.c_format().padding_bits;
  }

  // Terms that have bits on both sides of 2^last_bit.
  void crumbs(int last_bit) {
    const int count = random_.one_in(8) ? builder_.free_lanes() : random_.one_in(3) ? 2 : 1;
    const int product_bits = fraction_width(unit_.a) + fraction_width(unit_.b);
    const int lift = random_.one_in(4) ? random_.between(0, product_bits) : 0;
    for (int i = 0; i < count; ++i) {
      const int exponent = last_bit + lift + random_.between(-2, 1);
      builder_.add(lift > 0 ? any_term(exponent) : plain_term(exponent));
    }
  }

  const Unit& unit_;
  RandomStream& random_;
  DotBuilder& builder_;
  const Landmarks& marks_;
  ExponentRange products_;
  ExponentRange results_;
  int least_normal_;
  int result_bits_;
  bool is_nearest_;  // whether to aim at ties, or at values that the result can hold
};

}  // namespace

void follow_recipe(StimulusKind kind, const Unit& unit, RandomStream& random, DotBuilder& builder) {
  Recipes recipes(unit, random, builder);
  switch (kind) {
    case StimulusKind::kRange:
      return recipes.range();
    case StimulusKind::kCancel:
      return recipes.cancel();
    case StimulusKind::kCarry:
      return recipes.carry();
    case StimulusKind::kEdge:
      return recipes.edge();
    case StimulusKind::kFloor:
      return recipes.floor();
    case StimulusKind::kTie:
      return recipes.tie();
    case StimulusKind::kSubnormal:
      return recipes.subnormal();
    case StimulusKind::kOverflow:
      return recipes.overflow();
    case StimulusKind::kZero:
      return recipes.zero();
    case StimulusKind::kSpecial:
      return recipes.special();
    default:
      return recipes.ordinary();
  }
}

}  // namespace mmalab
