#include "identify/probe/survey.h"

#include "fast/fast.h"
#include "identify/diff/difference.h"
#include "model/engine/ref.h"
#include "support/layout.h"

namespace mmalab {
namespace {

// Such as "0-7 / 8-15", or "0 2 4 / 1 3 5".
std::string groups_text(const Unit& unit) {
  std::vector<std::string> groups;
  for (const auto& lanes : unit.lanes_of_groups()) groups.push_back(ranges_text(lanes, " "));
  return join(groups, " / ");
}

StimulusKind kind_aimed_at(const std::string& knob) {
  using enum StimulusKind;
  if (knob == "exponent_floor") return kFloor;
  if (knob == "carry_bits") return kCarry;
  if (knob == "signed_zero") return kZero;
  if (knob.starts_with("flush_")) return kSubnormal;
  if (knob.ends_with("overflow")) return kOverflow;
  return knob.ends_with("_bits") || knob == "c_drop" ? kEdge : kHard;
}

// One value of an ordered knob.
struct Rung {
  std::string value;
  bool fits = false;
};

// Such as "2 to 6", "8" and "10 to 128".
std::vector<std::string> runs_that_fit(const std::vector<Rung>& rungs) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < rungs.size(); first = ++last) {
    if (!rungs[first].fits) continue;
    while (last + 1 < rungs.size() && rungs[last + 1].fits) ++last;
    runs.push_back(rungs[first].value + (first == last ? "" : " to " + rungs[last].value));
  }
  return runs;
}

// Runs many like designs on the observations. A vector that ruled out one goes first for the next.
class Sieve {
 public:
  explicit Sieve(const Observations& observations) : observations_(observations) {}

  // `unit` is a fit with N, k or another ordered knob changed.
  bool passes(const Unit& unit) {
    // A sum that wraps is the same however it is cut into blocks.
    if (unit.wiring == Wiring::kInteger && !unit.saturate) return true;
    const auto engine = make_ref_engine(unit);
    for (const std::size_t i : telling_) {
      const Code d = engine->evaluate_one(observations_.dots()[i]);
      if (!observations_.d(i).is_met_by(unit.acc, d)) return false;
    }
    // The largest vectors come last, and tell the most.
    const std::size_t size = observations_.size();
    const auto fast = make_fast_engine(unit);
    for (std::size_t end = size, count = kFirstBatch; end > 0; count *= 2) {
      const std::size_t first = end - std::min(end, count);
      const auto wrong = observations_.mismatches(*fast, unit.acc, first, end);
      if (!wrong.empty()) {
        telling_.insert(telling_.begin(), wrong.back());
        return false;
      }
      end = first;
    }
    return true;
  }

 private:
  static constexpr std::size_t kFirstBatch = 32;

  const Observations& observations_;
  std::vector<std::size_t> telling_;
};

class Survey {
 public:
  Survey(const Unit& design, const Observations& observations, std::uint64_t hunt,
         std::uint64_t seed)
      : design_(design), observations_(observations), hunt_(hunt), seed_(seed) {}

  KnobFinding wiring() {
    KnobFinding finding{"wiring", name_in(kWiringNames, design_.wiring)};
    for (const auto& wiring : kWiringNames) {
      if (wiring.value == design_.wiring) continue;
      const auto unit = in_wiring(design_, wiring.value);
      if (!unit) continue;
      // A split with one pass is the fused wiring under another name.
      const bool is_renamed = design_.wiring == Wiring::kFused && unit->wiring == Wiring::kSplit;
      if (!is_renamed) judge(finding, std::string(wiring.name), *unit);
    }
    return finding;
  }

  KnobFinding grouping() {
    constexpr std::size_t kMostAlike = 3;
    KnobFinding finding{"groups", groups_text(design_)};
    Move groupings = grouping_move(design_);
    std::ranges::reverse(groupings);
    for (const Unit& unit : groupings) {
      const std::string text = groups_text(unit);
      if (text != finding.value && is_buildable(unit)) judge(finding, text, unit);
      if (finding.alike.size() == kMostAlike) {
        finding.alike.emplace_back("perhaps others");
        break;
      }
    }
    return finding;
  }

  KnobFinding nan() {
    KnobFinding finding{"nan", knob_value(design_, "nan")};
    for (const char* style : {"quiet", "all-ones", "negative-quiet"}) {
      const Unit unit = with_knob(design_, "nan", style);
      if (unit.nan() != design_.nan()) judge(finding, knob_value(unit, "nan"), unit);
    }
    return finding;
  }

  KnobFinding along(const Axis& axis, bool tries_all) {
    KnobFinding finding{axis.knob, knob_value(design_, axis.knob)};
    const auto own = axis.index_in(design_);
    if (axis.is_ordered && own) {
      const int low = reach(finding, axis, *own, -1);
      const int high = reach(finding, axis, *own, 1);
      if (tries_all) {
        try_all(finding, axis, low, high);
      } else if (low < high) {
        finding.alike.push_back(concat(axis.values[low], " to ", axis.values[high]));
      }
      return finding;
    }
    for (const std::string& value : axis.values) {
      if (value == finding.value || value == "same" || axis.is_ordered) continue;
      const Unit unit = with_knob(design_, axis.knob, value);
      if (is_buildable(unit)) judge(finding, value, unit);
    }
    return finding;
  }

 private:
  std::optional<Rival> tell_apart(const std::string& knob, const std::string& value,
                                  const Unit& unit) {
    if (const auto index = observations_.first_mismatch(unit)) {
      return Rival{value, unit, observations_.dots()[*index], observations_[*index]};
    }
    for (const StimulusKind kind : {kind_aimed_at(knob), StimulusKind::kHard}) {
      if (auto dot =
              find_difference(design_, unit, {random_at(seed_, ++hunts_), hunt_ / 2, kind})) {
        return Rival{value, unit, std::move(*dot)};
      }
    }
    return std::nullopt;
  }

  void judge(KnobFinding& finding, const std::string& value, const Unit& unit) {
    if (auto rival = tell_apart(finding.knob, value, unit)) {
      finding.rivals.push_back(std::move(*rival));
    } else {
      finding.alike.push_back(value);
    }
  }

  // Bisection has found the run from `low` to `high`, and the rivals next to it.
  void try_all(KnobFinding& finding, const Axis& axis, int low, int high) {
    Sieve sieve(observations_);
    std::vector<Rung> rungs;
    for (int i = 0; i < axis.size(); ++i) {
      Rung& rung = rungs.emplace_back(Rung{axis.values[i], axis.values[i] == finding.value});
      const Unit unit = with_knob(design_, axis.knob, rung.value);
      if (rung.fits || std::ranges::count(finding.rivals, rung.value, &Rival::value) > 0 ||
          !is_buildable(unit) || !sieve.passes(unit)) {
        continue;
      }
      const bool is_hunted = hunt_ > 0 && (i < low || i > high);
      auto rival = is_hunted ? tell_apart(axis.knob, rung.value, unit) : std::nullopt;
      rung.fits = !rival;
      if (rival) finding.rivals.push_back(std::move(*rival));
    }
    finding.alike = runs_that_fit(rungs);
    std::erase(finding.alike, finding.value);
  }

  // The index of the last value in one direction that acts like the design's own.
  int reach(KnobFinding& finding, const Axis& axis, int own, int step) {
    std::vector<std::pair<int, Unit>> ladder;
    for (int i = own + step; i >= 0 && i < axis.size(); i += step) {
      Unit unit = with_knob(design_, axis.knob, axis.values[i]);
      // Only N has gaps, and only an exact window can be too wide.
      const bool is_sure = axis.knob != "n_fma" && i != axis.size() - 1;
      if (is_sure || is_buildable(unit)) ladder.emplace_back(i, std::move(unit));
    }
    const int steps = static_cast<int>(ladder.size());
    int alike = -1;
    int different = steps;
    std::optional<Rival> nearest;
    while (alike + 1 < different) {
      // First the next value and then the last, which settle most knobs.
      const int middle = alike < 0 ? 0 : different == steps ? steps - 1 : (alike + different) / 2;
      auto rival = tell_apart(axis.knob, axis.values[ladder[middle].first], ladder[middle].second);
      (rival ? different : alike) = middle;
      if (rival) nearest = std::move(rival);
    }
    if (nearest) finding.rivals.push_back(std::move(*nearest));
    return alike < 0 ? own : ladder[alike].first;
  }

  const Unit& design_;
  const Observations& observations_;
  std::uint64_t hunt_;
  std::uint64_t seed_;
  std::uint64_t hunts_ = 0;
};

}  // namespace

std::string knob_value(const Unit& unit, const std::string& knob) {
  const bool is_unused = knob == "c_rounding" && unit.c_place == CPlace::kWithProducts;
  if (knob == "groups") return groups_text(unit);
  if (is_unused || !knob_named(knob).applies_to(unit.wiring)) return std::string(kAbsentKnob);
  if (knob == "nan") return to_hex(unit.nan(), unit.acc.bits());
  if (knob == "c_rounding") return name_in(kRoundingNames, unit.c_rounding.value_or(unit.rounding));
  return knob_named(knob).get(unit);
}

std::vector<KnobFinding> survey_knobs(const Unit& design, const Observations& observations,
                                      std::uint64_t hunt, std::uint64_t seed, Sweep sweep) {
  Survey survey(design, observations, hunt, seed);
  std::vector<KnobFinding> findings{survey.wiring()};
  for (const Axis& axis : axes_of(design)) {
    const bool tries_all =
        sweep == Sweep::kAll || (sweep == Sweep::kBlockLength && axis.knob == "n_fma");
    findings.push_back(survey.along(axis, tries_all));
    if (axis.knob == "n_fma" && !grouping_move(design).empty()) {
      findings.push_back(survey.grouping());
    }
  }
  if (design.wiring != Wiring::kInteger) findings.push_back(survey.nan());
  return findings;
}

void survey_instruction_depth(const Unit& design, const Observations& observations, bool is_given,
                              std::vector<KnobFinding>& findings) {
  const auto block_length = std::ranges::find(findings, "n_fma", &KnobFinding::knob);
  KnobFinding& finding =
      *findings.insert(block_length == findings.end() ? block_length : block_length + 1,
                       {"k", knob_value(design, "k")});
  if (is_given) return;

  Unit unit = design;
  unit.k.reset();
  const auto against_any = design.k ? observations.first_mismatch(unit) : std::nullopt;
  if (against_any) {
    const Observation seen = observations[*against_any];
    finding.rivals.push_back({"any", unit, seen.dot, seen});
  }
  const int depth =
      static_cast<int>(std::min<std::size_t>(observations.largest_depth(), kMostLanes + 1));
  Sieve sieve(observations);
  std::vector<Rung> rungs;
  for (int k = 1; k < depth; ++k) {
    unit.k = k;
    // A multiple of N is `any` under another name.
    const bool is_any = k % design.n_fma == 0;
    rungs.push_back({concat(k), is_any ? !against_any : is_buildable(unit) && sieve.passes(unit)});
  }
  finding.alike = runs_that_fit(rungs);
  std::erase(finding.alike, finding.value);
  for (int k = design.n_fma; k < depth; k += design.n_fma) std::erase(finding.alike, concat(k));
  if (against_any) return;
  finding.alike.push_back(concat(depth, " or more", depth > kMostLanes ? " (not searched)" : ""));
}

}  // namespace mmalab
