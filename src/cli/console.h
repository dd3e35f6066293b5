// Results go to standard output; notes and progress go to standard error.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace mmalab {

// Throws Error if standard output cannot take it.
void print_out(std::string_view text);
void flush_out();
// One line on standard error, after the program's name.
void print_note(std::string_view text);

// A line on standard error that rewrites itself. It shows only on a terminal, and only once the
// work has taken half a second.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void update(std::string_view text);
  void clear();

 private:
  bool is_terminal_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

// Rows of cells as aligned columns. `alignment` has an 'l' or an 'r' for each column.
std::string table_text(const std::vector<std::vector<std::string>>& rows,
                       std::string_view alignment);

// By a printf format, such as "%.1f".
std::string number_text(const char* format, double value);

// 120000 as "120,000".
std::string with_commas(std::uint64_t count);

}  // namespace mmalab
