// Asks z3, through Yosys, whether a module's output can ever have a zero bit.
#pragma once

#include <chrono>

#include "rtl/emit/cells.h"
#include "rtl/tools/sources.h"

namespace mmalab::rtl {

struct Question {
  Sources sources;
  std::string top;
  std::vector<CellPort> inputs;
  CellPort holds;
  bool compares_sums = false;    // of the same addends in different orders
  std::optional<CellPort> idle;  // an output that some input must make 0, or the answer is vacuous
};

struct Answer {
  enum class Kind { kAlwaysHolds, kCounterExample, kTimedOut, kVacuous };

  Kind kind = Kind::kTimedOut;
  std::vector<std::string> inputs;  // of a counter-example, in binary with the top bit first
};

// Throws Error if a tool is missing or fails, if a signal has no driver or two, and for any answer
// that it does not understand.
Answer solve(const Question& question, std::chrono::milliseconds limit);

}  // namespace mmalab::rtl
