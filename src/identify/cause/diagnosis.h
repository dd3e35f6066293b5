// From a replay's mismatches toward their causes: groups, small examples, and a knob to try.
#pragma once

#include <map>

#include "identify/cause/knob_hint.h"
#include "identify/cause/symptom.h"
#include "identify/diff/shrink.h"
#include "vectors/replay/replay.h"

namespace mmalab {

struct MismatchGroup {
  std::uint64_t count = 0;
  std::size_t set = 0;  // of the example, in ReplayResult::sets
  Mismatch example;     // its line is that of the row that it came from
  // The unit whose model gave a shrunk example's expected d; empty for a row as the file has it.
  std::string expected_from;
};

struct Causes {
  std::vector<std::pair<Symptom, MismatchGroup>> groups;  // the largest first
  // With any one of them the model gives the other side's d: the file's, or that of RTL under test.
  std::vector<Setting> knobs;
  std::uint64_t matches_tried = 0;  // on which they do so too
};

struct DiagnosisOptions {
  // As in the replay. Without it nothing is shrunk, for results that cannot be asked for again.
  std::function<std::unique_ptr<Engine>(const Unit&)> make_engine;
  bool engine_is_under_test = false;  // someone's own RTL
  bool shrinks_all = false;  // before grouping; otherwise only each group's example is shrunk
};

// A file's d cannot be asked for again, so shrinking needs a model that stands in for the file: the
// set's unit, or the unit that its header names. A row on which neither gives the file's d stays as
// it is. Memory does not grow with the rows.
class Diagnosis {
 public:
  explicit Diagnosis(DiagnosisOptions options);
  ~Diagnosis();
  Diagnosis(const Diagnosis&) = delete;
  Diagnosis& operator=(const Diagnosis&) = delete;

  // For ReplayPlan::on_row.
  void see(const ReplayResult& result, const Row& row, Code computed);
  Causes finish(const ReplayResult& result);

 private:
  class Shrinker;

  // Counts a group of one, which becomes the example if it is the smallest so far.
  void add(const Unit& unit, MismatchGroup one);

  DiagnosisOptions options_;
  std::optional<std::size_t> set_;
  std::unique_ptr<Shrinker> shrinker_;  // of that set, once it has a mismatch
  KnobHint hint_;
  std::map<Symptom, MismatchGroup> groups_;
  std::map<Symptom, DotSize> example_sizes_;
};

}  // namespace mmalab
