#include "rtl/tools/tools.h"

#include <map>
#include <mutex>

#include "support/error.h"

namespace mmalab::rtl {
namespace {

// From the first error on: warnings may come before it by the hundred.
std::string first_complaints(std::string_view log) {
  constexpr std::size_t kMostLines = 12;
  std::vector<std::string> lines;
  bool seen_error = false;
  for (const std::string_view line : split(log, '\n')) {
    if (line.empty()) continue;
    if (!seen_error && lower_case(line).find("error") != std::string::npos) {
      seen_error = true;
      // Yosys's error only counts the warnings that say what is wrong.
      if (line.find("check -assert") == std::string_view::npos) lines.clear();
    }
    if (lines.size() < kMostLines) lines.push_back(concat("  ", line.substr(0, 300)));
  }
  return join(lines, "\n");
}

}  // namespace

std::filesystem::path require_tool(const Tool& tool) {
  if (const auto path = find_program(tool.program)) return *path;
  throw Error(tool.program, " is not on PATH; install the package ", tool.package,
              " (on Debian: apt-get install ", tool.package, ")");
}

ProcessResult run_tool(const Tool& tool, std::vector<std::string> arguments,
                       const ProcessOptions& options) {
  arguments.insert(arguments.begin(), std::filesystem::absolute(require_tool(tool)).string());
  ProcessResult result = run_process(arguments, options);
  if (result.succeeded() || result.end == ProcessResult::End::kTimedOut) return result;
  throw Error(tool.program, " ", result.ending(), ":\n",
              first_complaints(result.err.empty() ? result.out : result.err));
}

std::string tool_identity(const Tool& tool) {
  const auto path = std::filesystem::canonical(require_tool(tool));
  const std::string file =
      concat(path.string(), " ", std::filesystem::file_size(path), " ",
             std::filesystem::last_write_time(path).time_since_epoch().count(), "\n");
  static std::mutex mutex;
  static std::map<std::string, std::string> versions;
  const std::lock_guard lock(mutex);
  if (!versions.contains(file)) versions.emplace(file, run_tool(tool, {tool.version_flag}).out);
  return file + versions.at(file);
}

}  // namespace mmalab::rtl
