#include "probe/survey.h"

#include "compare/difference.h"

namespace mmalab {
namespace {

// Such as "0-7 / 8-15", or "0 2 4 / 1 3 5".
std::string groups_text(const Unit& unit) {
  std::vector<std::string> groups;
  for (const std::vector<int>& lanes : unit.lanes_of_groups()) {
    std::vector<std::string> runs;
    for (std::size_t first = 0, last = 0; first < lanes.size(); first = ++last) {
      while (last + 1 < lanes.size() && lanes[last + 1] == lanes[last] + 1) ++last;
      runs.push_back(first == last ? concat(lanes[first]) : concat(lanes[first], "-", lanes[last]));
    }
    groups.push_back(join(runs, " "));
  }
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
    const auto text = [](const Unit& unit) { return to_hex(unit.nan(), unit.acc.bits()); };
    KnobFinding finding{"nan", text(design_)};
    for (const char* style : {"quiet", "all-ones", "negative-quiet"}) {
      const Unit unit = with_knob(design_, "nan", style);
      if (unit.nan() != design_.nan()) judge(finding, text(unit), unit);
    }
    return finding;
  }

  KnobFinding along(const Axis& axis) {
    KnobFinding finding{axis.knob, knob_named(axis.knob).get(design_)};
    if (axis.knob == "c_rounding" && !design_.c_rounding) {
      finding.value = name_in(kRoundingNames, design_.rounding);
    }
    const auto own = axis.index_in(design_);
    if (axis.is_ordered && own) {
      const int low = reach(finding, axis, *own, -1);
      const int high = reach(finding, axis, *own, 1);
      if (low < high) finding.alike.push_back(concat(axis.values[low], " to ", axis.values[high]));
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

std::vector<KnobFinding> survey_knobs(const Unit& design, const Observations& observations,
                                      std::uint64_t hunt, std::uint64_t seed) {
  Survey survey(design, observations, hunt, seed);
  std::vector<KnobFinding> findings{survey.wiring()};
  for (const Axis& axis : axes_of(design)) {
    findings.push_back(survey.along(axis));
    if (axis.knob == "n_fma" && !grouping_move(design).empty()) {
      findings.push_back(survey.grouping());
    }
  }
  if (design.wiring != Wiring::kInteger) findings.push_back(survey.nan());
  return findings;
}

}  // namespace mmalab
