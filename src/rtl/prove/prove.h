// Checks each block of a unit's RTL, at its real widths, against rtl_models/formal's
// specifications.
#pragma once

#include <chrono>
#include <functional>

#include "model/engine/engine.h"
#include "rtl/tools/sources.h"

namespace mmalab::rtl {

enum class Verdict { kProved, kEnumerated, kSimulated, kTimedOut, kFailed, kVacuous };
inline constexpr std::array<Named<Verdict>, 6> kVerdictNames{{
    {"proved", Verdict::kProved},
    {"enumerated", Verdict::kEnumerated},
    {"simulated", Verdict::kSimulated},
    {"timed out", Verdict::kTimedOut},
    {"failed", Verdict::kFailed},
    {"vacuous", Verdict::kVacuous},
}};

struct Finding {
  std::string block;
  std::string subject;
  Verdict verdict = Verdict::kTimedOut;
  std::uint64_t cases = 0;  // that were enumerated or simulated
  // Of a failed claim: each input of the block, and operands of the unit that lead to a failure.
  std::vector<std::string> counter_example;
  std::optional<Dot> witness;

  // Whether it holds for every input.
  bool is_closed() const { return verdict == Verdict::kProved || verdict == Verdict::kEnumerated; }
};

struct ProveOptions {
  Sources blocks = builtin_blocks();
  std::vector<std::string> only;                              // names of blocks; empty for all
  std::chrono::milliseconds limit = std::chrono::minutes(2);  // for each claim, and each witness
  std::function<void(const std::string& claim)> on_progress;
};

// Throws Error if a tool is missing or refuses the sources, or if `only` names no block.
std::vector<Finding> prove(const Unit& unit, const ProveOptions& options = {});

}  // namespace mmalab::rtl
