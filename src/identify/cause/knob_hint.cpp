#include "identify/cause/knob_hint.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "model/engine/ref.h"
#include "support/text.h"

namespace mmalab {
namespace {

// Every width or count that a knob can take, the nearest to the unit's own first. A word such as
// `full` counts as the largest.
std::vector<Setting> numeric_settings(const Unit& unit) {
  constexpr int kLargest = 64;
  std::vector<Setting> settings;
  for (const Knob& knob : all_knobs()) {
    const auto& range = knob.values.numbers;
    // A range that reaches far below zero is one of exponents.
    if (!knob.applies_to(unit.wiring) || !range || range->first < -kLargest) continue;
    std::vector<int> values;
    for (int i = range->first; i <= std::min(range->second, kLargest); ++i) values.push_back(i);
    const auto own = parse_integer(knob.get(unit)).value_or(kLargest);
    std::ranges::stable_sort(values, {}, [&](int value) { return std::abs(value - own); });
    for (const int value : values) settings.push_back({knob.name, concat(value)});
  }
  return settings;
}

}  // namespace

void KnobHint::start_set(const Unit& unit) {
  unit_ = unit;
  set_has_mismatch_ = false;
  early_matches_.clear();
  early_products_ = 0;
}

void KnobHint::see(const Dot& dot, const Expected& other, bool is_mismatch) {
  constexpr std::size_t kMostEarlyProducts = 1 << 16;
  if (has_any_mismatch_ && candidates_.empty()) return;
  if (set_has_mismatch_) {
    test(dot, other);
    matches_tried_ += is_mismatch ? 0 : 1;
  } else if (is_mismatch) {
    make_candidates();
    test(dot, other);
    for (const Row& row : early_matches_) test(row.dot, row.d);
    matches_tried_ += early_matches_.size();
  } else if (early_products_ < kMostEarlyProducts) {
    early_matches_.push_back({dot, other});
    early_products_ += dot.a.size();
  }
}

// Those of an earlier set go on, on this set's unit.
void KnobHint::make_candidates() {
  std::vector<Candidate> earlier = std::exchange(candidates_, {});
  if (!has_any_mismatch_) {
    for (const KnobChange& change : neighbours_of(unit_)) earlier.push_back({change.setting});
    for (const Setting& far : numeric_settings(unit_)) earlier.push_back({far, nullptr, true});
  }
  for (Candidate& candidate : earlier) {
    try {
      const Unit changed = with_settings(unit_, {&candidate.setting, 1});
      if (changed == unit_ || row_formats(changed) != row_formats(unit_)) continue;
      require_effect(changed, {&candidate.setting, 1});
      candidate.engine = make_ref_engine(changed);
      candidates_.push_back(std::move(candidate));
    } catch (const Error&) {
      continue;  // it does not apply to this unit
    }
  }
  has_any_mismatch_ = set_has_mismatch_ = true;
}

void KnobHint::test(const Dot& dot, const Expected& other) {
  std::erase_if(candidates_, [&](const Candidate& candidate) {
    return !other.is_met_by(unit_.acc, candidate.engine->evaluate_one(dot));
  });
}

// The neighbours that are left or, failing those, each knob's nearest number.
std::vector<Setting> KnobHint::settings() const {
  const bool all_are_far = std::ranges::all_of(candidates_, &Candidate::is_far);
  std::vector<Setting> found;
  for (const Candidate& candidate : candidates_) {
    const bool is_new_knob = found.empty() || found.back().knob != candidate.setting.knob;
    if (!candidate.is_far || (all_are_far && is_new_knob)) found.push_back(candidate.setting);
  }
  return found;
}

}  // namespace mmalab
