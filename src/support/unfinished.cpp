#include "support/unfinished.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/error.h"
#include "support/output_file.h"

namespace mmalab {
namespace {

// A signal handler can take no lock, so the names live in a fixed table of atomics.
std::array<std::atomic<const char*>, 64> unfinished_names;

void replace_unfinished_name(const char* from, const char* to) {
  for (auto& slot : unfinished_names) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

// Reading a folder allocates, which a signal handler must not; glibc's spawn does not.
void remove_folder(const char* name) {
  std::array<const char*, 5> words{"/bin/rm", "-rf", "--", name, nullptr};
  pid_t child = 0;
  if (::posix_spawn(&child, words[0], nullptr, nullptr, const_cast<char**>(words.data()),
                    environ) == 0) {
    ::waitpid(child, nullptr, 0);
  }
}

}  // namespace

void note_unfinished(const char* name) {
  replace_unfinished_name(nullptr, name);
}

void forget_unfinished(const char* name) {
  replace_unfinished_name(name, nullptr);
}

void remove_unfinished_files() {
  for (const auto& slot : unfinished_names) {
    const char* name = slot.load();
    if (name != nullptr && ::unlink(name) != 0 && errno == EISDIR) remove_folder(name);
  }
}

ScratchFolder::ScratchFolder(const std::filesystem::path& stem) {
  std::string name = stem.string() + "-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr)
    throw Error(name, ": cannot create the folder: ", std::strerror(errno));
  path_ = name;
  note_unfinished(path_.c_str());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  forget_unfinished(path_.c_str());
}

}  // namespace mmalab
