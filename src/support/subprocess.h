// Runs other programs, without a shell.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mmalab {

struct ProcessOptions {
  std::filesystem::path folder;  // empty for the current one
  std::string_view input;        // its standard input, which then ends
  std::optional<std::chrono::milliseconds> timeout;
  bool merge_errors = false;                       // standard error goes to `out` too
  std::size_t most_output = std::size_t{1} << 30;  // bytes, of both streams together
};

struct ProcessResult {
  enum class End { kExited, kSignalled, kTimedOut, kTooMuchOutput };

  End end = End::kExited;
  int status = 0;  // the exit status, or the signal's number
  std::string out;
  std::string err;

  bool succeeded() const { return end == End::kExited && status == 0; }
  // Such as "exited with status 3", to follow the program's name in a message.
  std::string ending() const;
};

// Runs argv[0], which is looked up on PATH, and waits for it. Input and output of any size flow at
// once. The program gets a process group of its own, which is killed at a limit, or when SIGINT,
// SIGTERM, SIGHUP or SIGQUIT reaches us. Any thread may call it. Throws Error only if the program
// cannot be started.
ProcessResult run_process(const std::vector<std::string>& argv, const ProcessOptions& options = {});

// From now on such a signal, or SIGPIPE, also removes unfinished output files if it is fatal.
void watch_interruptions();

// The executable file that `name` stands for on PATH. A name with a slash is a path already.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace mmalab
