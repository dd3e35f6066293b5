#include "rtl/tools/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "support/error.h"
#include "support/random.h"

namespace mmalab::rtl {
namespace {

// The system lets go of it when its holder dies, however that happens.
class FileLock {
 public:
  explicit FileLock(const std::string& path)
      : descriptor_(::open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) {
      throw Error(path, ": ", std::strerror(errno), "; MMALAB_CACHE sets the cache's folder");
    }
    // Where a file system has no locks, two processes only do the same work twice.
    int status = 0;
    do {
      status = ::flock(descriptor_, LOCK_EX);
    } while (status != 0 && errno == EINTR);
    is_held_ = status == 0;
  }
  ~FileLock() { ::close(descriptor_); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  bool is_held() const { return is_held_; }

 private:
  int descriptor_;
  bool is_held_ = false;
};

void remove_interrupted_builds(const std::filesystem::path& stem) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(stem.parent_path())) {
    if (entry.path().string().starts_with(stem.string())) {
      std::filesystem::remove_all(entry.path(), ignored);
    }
  }
}

// Of a file, or of the files in a folder.
std::uintmax_t bytes_in(const std::filesystem::path& entry) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(entry, ignored)) return file_size(entry, ignored);
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(entry, ignored)) {
    if (file.is_regular_file(ignored)) bytes += file.file_size(ignored);
  }
  return bytes;
}

// The size that an entry had when it was made stands beside it. Loading a library that has been cut
// short since then would end in SIGBUS.
std::string size_file(const std::filesystem::path& entry) {
  return entry.string() + ".size";
}

bool is_whole(const std::filesystem::path& entry) {
  std::uintmax_t bytes = 0;
  return std::ifstream(size_file(entry)) >> bytes && bytes == bytes_in(entry);
}

}  // namespace

std::filesystem::path cache_root() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value == nullptr ? "" : value);
  };
  if (const auto own = variable("MMALAB_CACHE"); !own.empty()) return absolute(own);
  if (const auto xdg = variable("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "mmalab";
  if (const auto home = variable("HOME"); !home.empty()) return absolute(home / ".cache/mmalab");
  throw Error("there is no folder for the cache: set MMALAB_CACHE or HOME");
}

std::string content_hash(std::string_view text) {
  std::uint64_t first = text.size();
  std::uint64_t second = ~first;
  for (std::size_t at = 0; at < text.size(); at += sizeof first) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, std::min(sizeof word, text.size() - at));
    first = mix_bits(first ^ word);
    second = mix_bits(second + first) ^ word;
  }
  return to_hex(first, 64) + to_hex(second, 64);
}

std::filesystem::path cached(const std::string& kind, std::string_view key,
                             const CacheBuilder& build) {
  // Entries without a size are those of release 0.1.0, which may be using them.
  std::filesystem::path entry = cache_root() / kind / content_hash(concat("sized ", key));
  std::error_code error;
  if (is_whole(entry)) return entry;
  std::filesystem::create_directories(entry.parent_path(), error);
  if (error) {
    throw Error(entry.parent_path().string(), ": ", error.message(),
                "; MMALAB_CACHE sets the cache's folder");
  }
  const FileLock lock(entry.string() + ".lock");
  if (is_whole(entry)) return entry;
  std::filesystem::remove_all(entry, error);

  const std::filesystem::path stem = entry.string() + ".building";
  if (lock.is_held()) remove_interrupted_builds(stem);
  const ScratchFolder scratch(stem);
  const std::filesystem::path made = scratch.path() / build(scratch.path());
  std::ofstream(size_file(entry)) << bytes_in(made) << "\n";
  std::filesystem::rename(made, entry, error);
  if (!std::filesystem::exists(entry)) throw Error(entry.string(), ": ", error.message());
  return entry;
}

}  // namespace mmalab::rtl
