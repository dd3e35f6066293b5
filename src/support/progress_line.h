#pragma once

#include <chrono>
#include <string_view>

namespace mmalab {

// A line on standard error that rewrites itself. It shows only on a terminal, and only once the
// work has taken five pauses.
class ProgressLine {
 public:
  // The least pause between two updates that are shown.
  explicit ProgressLine(int pause_ms = 100);
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void update(std::string_view text);
  void clear();

 private:
  std::chrono::milliseconds pause_;
  bool is_terminal_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace mmalab
