#include "identify/cause/knob_hint.h"

#include "model/engine/ref.h"

namespace mmalab {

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
  const std::vector<Setting> earlier = settings();
  candidates_.clear();
  for (const KnobChange& change : neighbours_of(unit_)) {
    const auto is_this = [&](const Setting& setting) {
      return setting.knob == change.setting.knob && setting.value == change.setting.value;
    };
    if (has_any_mismatch_ && std::ranges::none_of(earlier, is_this)) continue;
    if (row_formats(change.unit) != row_formats(unit_)) continue;
    candidates_.push_back({change.setting, make_ref_engine(change.unit)});
  }
  has_any_mismatch_ = set_has_mismatch_ = true;
}

void KnobHint::test(const Dot& dot, const Expected& other) {
  std::erase_if(candidates_, [&](const Candidate& candidate) {
    return !other.is_met_by(unit_.acc, candidate.engine->evaluate_one(dot));
  });
}

std::vector<Setting> KnobHint::settings() const {
  std::vector<Setting> found;
  found.reserve(candidates_.size());
  for (const Candidate& candidate : candidates_) found.push_back(candidate.setting);
  return found;
}

}  // namespace mmalab
