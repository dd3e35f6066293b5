// Looks for one changed knob with which the model gives all of the other side's results.
#pragma once

#include "model/netlist/changes.h"
#include "vectors/files/vector_source.h"

namespace mmalab {

// Sees the rows of one set after another. It does no work before a set's first mismatch, and holds
// a bounded number of the rows until then.
class KnobHint {
 public:
  void start_set(const Unit& unit);
  // `other` is what the changed model must give.
  void see(const Dot& dot, const Expected& other, bool is_mismatch);

  // Each gives every mismatch seen, and every match that was tried.
  std::vector<Setting> settings() const;
  std::uint64_t matches_tried() const { return matches_tried_; }

 private:
  struct Candidate {
    Setting setting;
    std::unique_ptr<Engine> engine;
    bool is_far = false;  // from numeric_settings(), and not a neighbour
  };

  void make_candidates();
  void test(const Dot& dot, const Expected& other);

  Unit unit_;
  bool has_any_mismatch_ = false;
  bool set_has_mismatch_ = false;
  std::vector<Candidate> candidates_;
  std::vector<Row> early_matches_;
  std::size_t early_products_ = 0;
  std::uint64_t matches_tried_ = 0;
};

}  // namespace mmalab
