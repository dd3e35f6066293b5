#include "support/input_guard.h"

#include <filesystem>
#include <mutex>
#include <set>

#include "support/error.h"

namespace mmalab {
namespace {

bool is_guarding = false;
thread_local std::string expendable_path;

void note_file(const std::string& path, bool is_output) {
  static std::mutex mutex;
  static std::set<std::string> inputs;
  static std::set<std::string> outputs;
  std::error_code absent;
  if (!is_guarding || !std::filesystem::is_regular_file(path, absent)) return;
  const std::lock_guard lock(mutex);
  if (!(is_output ? outputs : inputs).insert(path).second) return;
  for (const std::string& other : is_output ? inputs : outputs) {
    if (!std::filesystem::equivalent(path, other, absent)) continue;
    throw Error(is_output ? path : other, " is also an input, and would be overwritten");
  }
}

}  // namespace

void guard_inputs() {
  is_guarding = true;
}

void note_input(const std::string& path) {
  if (path != expendable_path) note_file(path == "-" ? "/dev/stdin" : path, false);
}

void note_output(const std::string& path) {
  note_file(path, true);
}

ExpendableInput::ExpendableInput(const std::string& path) {
  expendable_path = path;
}

ExpendableInput::~ExpendableInput() {
  expendable_path.clear();
}

}  // namespace mmalab
