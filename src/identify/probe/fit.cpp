#include "identify/probe/fit.h"

#include <map>
#include <set>

#include "model/blocks/decode.h"

namespace mmalab {
namespace {

// Rows this short say little about N and the groups, so the other knobs are fitted on them first.
constexpr int kShortRow = 3;

Observations short_rows_of(const Observations& observations) {
  Observations rows;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    if (observations.dots()[i].a.size() <= kShortRow) rows.add(observations[i]);
  }
  return rows;
}

// The values of the `nan` knob that are worth trying: the styles, and some codes that were seen.
std::vector<std::string> nan_values_in(const Observations& observations, const Format& acc) {
  constexpr std::size_t kMostCodes = 4;
  std::set<Code> codes;
  for (std::size_t i = 0; i < observations.size() && codes.size() < kMostCodes; ++i) {
    const Expected& d = observations.d(i);
    if (d.match == Expected::Match::kCode && decode(acc, d.code).kind == Kind::kNan) {
      codes.insert(d.code);
    }
  }
  std::vector<std::string> values{"quiet", "all-ones", "negative-quiet"};
  for (const Code code : codes) values.push_back("0x" + to_hex(code, acc.bits()));
  return values;
}

class DesignSearch {
 public:
  DesignSearch(const Givens& givens, const Observations& observations, const FitOptions& options)
      : givens_(givens),
        options_(options),
        random_(options.seed, 2),
        nan_values_(nan_values_in(observations, givens.formats.d)),
        all_(observations, options.seed, work_),
        best_{plain_unit(givens), SIZE_MAX} {}

  Scored run() {
    if (options_.start) {
      climb_all(*options_.start);
      while (!is_over() && !has_escaped(best_.unit)) escape(best_.unit);
    }
    if (!is_over()) try_every_shape();
    for (int round = 0; options_.persists && !is_over(); ++round) {
      const Unit leader = leader_of_round(round);
      if (has_escaped(leader)) {
        climb_all(kicked(leader));
      } else {
        escape(leader);
      }
    }
    if (best_.wrong == 0) simplify();
    return best_;
  }

  Scored climb_once(const Unit& start, const Knob* held) {
    if (held != nullptr) all_.hold(*held);
    if (climb_all(start).wrong == 0) simplify();
    return best_;
  }

  std::uint64_t work() const { return work_; }

 private:
  bool is_over() const {
    return best_.wrong == 0 || (work_ > options_.most_work && !leaders_.empty());
  }

  bool has_escaped(const Unit& unit) const { return std::ranges::count(escaped_, unit) > 0; }

  void try_every_shape() {
    constexpr std::size_t kEnoughShortRows = 200;
    Scoreboard short_rows(short_rows_of(all_.observations()), options_.seed, work_);
    const bool has_short_rows = short_rows.observations().size() >= kEnoughShortRows;
    const int n_fma = has_short_rows ? kShortRow + 1 : deepest_row();

    std::vector<Scored> waiting;
    Scored like = best_;
    const std::size_t shapes = starting_designs(like.unit, n_fma).size();
    for (std::size_t shape = 0; shape < shapes && !is_over(); ++shape) {
      const Unit start = starting_designs(like.unit, n_fma)[shape];
      const Scored found = has_short_rows ? climb(short_rows, start, true) : climb_all(start);
      if (found.wrong < like.wrong) like = found;
      if (!has_short_rows) continue;
      if (found.wrong == 0) {
        climb_all(found.unit);
      } else {
        waiting.push_back(found);
      }
    }
    std::ranges::stable_sort(waiting, {}, &Scored::wrong);
    constexpr std::size_t kMostWaiting = 4;
    for (std::size_t i = 0; i < std::min(waiting.size(), kMostWaiting) && !is_over(); ++i) {
      climb_all(waiting[i].unit);
    }
  }

  int deepest_row() const {
    return static_cast<int>(
        std::clamp<std::size_t>(all_.observations().largest_depth(), 1, kMostLanes));
  }

  // Takes one move after another, until none helps.
  Scored climb(Scoreboard& board, const Unit& start, bool rows_are_short) {
    board.stand_at(start);
    const Unit& unit = board.current().unit;
    const auto goes_on = [&] { return board.current().wrong > 0 && !is_over(); };
    for (bool improved = true; improved && goes_on();) {
      improved = board.try_move(nan_move(unit));
      improved |=
          board.try_move(rows_are_short ? short_layout_move(unit) : block_length_move(unit));
      if (!rows_are_short) improved |= board.try_move(grouping_move(unit));
      improved |= board.try_move(move_along(unit, rounding_axis(unit), random_));
      for (const Axis& axis : axes_of(unit)) {
        if (axis.knob == "n_fma" || !goes_on()) continue;
        improved |= board.try_move(move_along(unit, axis, random_));
      }
      for (const auto joint_move : {window_move, merge_move, c_move, range_move}) {
        if (!improved && goes_on()) improved = board.try_move(joint_move(unit));
      }
    }
    return board.current();
  }

  static Axis rounding_axis(const Unit& unit) {
    const std::vector<Axis> axes = axes_of(unit);
    const auto found = std::ranges::find(axes, "rounding", &Axis::knob);
    return found == axes.end() ? axes.back() : *found;
  }

  static Move short_layout_move(Unit unit) {
    Move move;
    for (unit.n_fma = kShortRow + 1; unit.n_fma >= 1; --unit.n_fma) {
      const Move groupings = grouping_move(unit);
      move.insert(move.end(), groupings.rbegin(), groupings.rend());
      if (groupings.empty()) move.push_back(unit);
    }
    return move;
  }

  Move nan_move(const Unit& unit) const {
    Move move;
    if (unit.wiring == Wiring::kInteger) return move;
    for (const std::string& value : nan_values_) move.push_back(with_knob(unit, "nan", value));
    return move;
  }

  // An instruction that is no multiple of the block cuts its last block short.
  Move instruction_move(Unit unit) const {
    Move move;
    if (givens_.k) return move;
    unit.k.reset();
    move.push_back(unit);
    for (int k = unit.n_fma + 1; k <= kMostLanes; ++k) {
      unit.k = k;
      if (k % unit.n_fma != 0) move.push_back(unit);
    }
    return move;
  }

  Scored climb_all(const Unit& start) {
    Scored found = climb(all_, start, false);
    if (found.wrong < best_.wrong) best_ = found;
    const auto [place, is_new] = leaders_.try_emplace(found.unit.wiring, found);
    if (found.wrong < place->second.wrong) place->second = found;
    return found;
  }

  // Tries the large moves, and then the same knobs in the other wirings.
  void escape(const Unit unit) {  // NOLINT(performance-unnecessary-value-param): best_ changes
    escaped_.push_back(unit);
    all_.stand_at(unit);
    const std::size_t wrong = all_.current().wrong;
    // A wrong layout would spoil far more than one row in a hundred.
    const bool is_near = wrong < all_.observations().size() / 100;
    if (all_.try_move(is_near ? two_knob_move(unit) : layout_move(unit)) ||
        all_.try_move(is_near ? layout_move(unit) : two_knob_move(unit)) ||
        all_.try_move(instruction_move(unit))) {
      if (climb_all(Unit(all_.current().unit)).wrong <= wrong / 2) return;
    }
    for (const auto& wiring : kWiringNames) {
      if (wiring.value == unit.wiring || is_over()) continue;
      const auto other = in_wiring(unit, wiring.value);
      if (!other) continue;
      // Exact is slow to run, and has no knob that could make up for a far worse start.
      if (wiring.value == Wiring::kExact && is_near) {
        all_.stand_at(*other);
        if (all_.current().wrong > 4 * wrong) continue;
      }
      climb_all(*other);
    }
  }

  // Mostly the best design, and now and then the best of another wiring.
  Unit leader_of_round(int round) const {
    std::vector<Scored> ranked;
    for (const auto& [wiring, leader] : leaders_) ranked.push_back(leader);
    std::ranges::stable_sort(ranked, {}, &Scored::wrong);
    constexpr std::array<std::size_t, 6> kRanks{0, 0, 1, 0, 0, 2};
    return ranked[std::min(kRanks[round % kRanks.size()], ranked.size() - 1)].unit;
  }

  // Some knobs go back to where a search starts, which lets others take over their effect.
  Unit kicked(const Unit& unit) {
    Unit result = unit;
    for (const Unit& start : starting_designs(unit, unit.n_fma)) {
      if (start.wiring != unit.wiring || start.c_place != unit.c_place) continue;
      for (const Axis& axis : axes_of(unit)) {
        if (axis.knob == "n_fma") continue;
        const std::string own = knob_named(axis.knob).get(start);
        if (random_.one_in(2)) result = with_knob(result, axis.knob, own);
        if (!axis.is_ordered && random_.one_in(8)) {
          result = with_knob(result, axis.knob, random_.pick(axis.values));
        }
      }
    }
    if (!givens_.k) result.k.reset();
    if (const Move groupings = grouping_move(result); !groupings.empty() && random_.one_in(3)) {
      result = random_.pick(groupings);
    }
    return is_buildable(result) ? result : unit;
  }

  void simplify() {
    const auto take = [&](const std::optional<Unit>& unit) {
      const bool fits = unit && *unit != best_.unit && all_.allows(*unit) && is_buildable(*unit) &&
                        !all_.observations().first_mismatch(*unit);
      if (fits) best_.unit = *unit;
      return fits;
    };
    using enum Wiring;
    // Groups that follow each other may be blocks of their own.
    if (auto chain = in_wiring(best_.unit, kFused); chain && best_.unit.wiring == kSplit) {
      const std::vector<int> lanes = best_.unit.lanes_of_groups().front();
      for (chain->n_fma = 1; chain->n_fma <= std::ssize(lanes) && !take(chain);) ++chain->n_fma;
    }
    for (const Wiring wiring : {kExact, kPairwise, kFused}) {
      if (wiring == best_.unit.wiring || take(in_wiring(best_.unit, wiring))) break;
    }
    const Unit plain = default_unit(best_.unit.wiring);
    for (const Knob& knob : all_knobs()) {
      constexpr std::array<std::string_view, 6> kKept{"a", "b", "acc", "c", "scale", "n_fma"};
      const bool is_kept =
          std::ranges::count(kKept, knob.name) > 0 || (knob.name == "k" && givens_.k);
      if (!is_kept && !knob.is_alias && knob.applies_to(plain.wiring)) {
        take(with_knob(best_.unit, knob.name, knob.get(plain)));
      }
    }
    for (const Unit& styled : nan_move(best_.unit)) {
      if (best_.unit.nan_style == NanStyle::kCode) take(styled);
    }
  }

  const Givens& givens_;
  const FitOptions& options_;
  RandomStream random_;
  std::uint64_t work_ = 0;
  std::vector<std::string> nan_values_;
  Scoreboard all_;
  Scored best_;
  std::map<Wiring, Scored> leaders_;
  std::vector<Unit> escaped_;
};

}  // namespace

Scored fit_design(const Givens& givens, const Observations& observations,
                  const FitOptions& options) {
  return DesignSearch(givens, observations, options).run();
}

Scored climb_from(const Givens& givens, const Observations& observations, const Unit& start,
                  const Knob* held, std::uint64_t seed, std::uint64_t& work) {
  const FitOptions options{seed};
  DesignSearch search(givens, observations, options);
  Scored found = search.climb_once(start, held);
  work += search.work();
  return found;
}

}  // namespace mmalab
