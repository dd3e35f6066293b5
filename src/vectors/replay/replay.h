// Runs vector files through an engine and compares every bit. Memory does not grow with the rows.
#pragma once

#include <functional>

#include "vectors/files/vector_source.h"
#include "vectors/replay/cross_check.h"
#include "vectors/replay/set_unit.h"

namespace mmalab {

// A row whose d is wrong, or on which a cross-checking engine's two models differ.
struct Mismatch {
  Row row;
  Code computed = 0;
  std::optional<Divergence> divergence;
};

struct SetResult {
  SetHeader header;
  std::optional<NamedUnit> unit;  // nothing if the set was skipped
  std::string skip_reason;
  std::uint64_t vectors = 0;
  std::uint64_t mismatches = 0;
  std::vector<Mismatch> first_mismatches;
  bool has_fault = false;  // it stopped before its end
};

struct ReplayResult {
  std::vector<SetResult> sets;  // without those that the request filters out
  std::uint64_t vectors = 0;    // compared
  std::uint64_t mismatches = 0;
  std::uint64_t skipped_sets = 0;
  std::uint64_t skipped_vectors = 0;
  std::vector<std::string> faults;  // of a plan that keeps going
};

struct ReplayPlan {
  std::vector<std::string> paths;
  UnitRequest request;
  std::function<std::unique_ptr<Engine>(const Unit&)> make_engine;
  std::size_t kept_mismatches = 10;  // the first so many, over all sets
  std::function<void(const std::string& file, std::uint64_t vectors)> on_progress;
  // Sees every row that is compared. Its set is the last of the result so far.
  std::function<void(const ReplayResult&, const Row&, Code computed)> on_row;
  bool keeps_going = false;  // past a set with bad input, if another has a vector to compare
};

// Throws Error for bad input, for a row without d, and if it finds no vector to compare.
ReplayResult replay(const ReplayPlan& plan);

}  // namespace mmalab
