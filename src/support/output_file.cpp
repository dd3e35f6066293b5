#include "support/output_file.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "support/error.h"
#include "support/input_guard.h"
#include "support/unfinished.h"

namespace mmalab {
namespace {

std::string unused_name() {
  static std::atomic<unsigned> count;
  return concat(".mmalab-", ::getpid(), "-", count++, ".part");
}

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path) : name_(path.string()), target_(path) {
  if (path == "-") {
    name_ = "standard output";
    file_ = stdout;
    return;
  }
  note_output(name_);
  std::error_code problem;
  const auto status = std::filesystem::status(path, problem);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
    file_ = std::fopen(path.c_str(), "wbe");
    if (file_ == nullptr) fail();
    return;
  }
  // Write through a symbolic link, as opening it would.
  if (std::filesystem::exists(status)) target_ = std::filesystem::canonical(path);
  do {
    unfinished_ = (target_.parent_path() / unused_name()).string();
    file_ = std::fopen(unfinished_.c_str(), "wbxe");
  } while (file_ == nullptr && errno == EEXIST);
  if (file_ == nullptr) fail();
  note_unfinished(unfinished_.c_str());
  // Before a byte is written, so that a private file is never open to others. Some file systems
  // have no modes.
  if (std::filesystem::exists(status)) {
    std::filesystem::permissions(unfinished_, status.permissions() & std::filesystem::perms::all,
                                 problem);
  }
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  if (unfinished_.empty()) return;
  ::unlink(unfinished_.c_str());
  forget_unfinished(unfinished_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0) fail();
  if (file_ == stdout) return;
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!unfinished_.empty() && std::rename(unfinished_.c_str(), target_.c_str()) != 0) fail();
}

void OutputFile::fail() const {
  throw Error(name_, ": cannot write: ", std::strerror(errno));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void require_writable_folder(const std::filesystem::path& folder) {
  std::error_code problem;
  std::filesystem::create_directories(folder, problem);
  if (problem) throw Error(folder.string(), ": cannot create the folder: ", problem.message());
  // Permission bits do not tell: root ignores them, and a read-only mount does not show in them.
  const std::filesystem::path trial = folder / unused_name();
  std::FILE* file = std::fopen(trial.c_str(), "wbe");
  if (file == nullptr) {
    throw Error(folder.string(), ": cannot write in the folder: ", std::strerror(errno));
  }
  std::fclose(file);
  ::unlink(trial.c_str());
}

}  // namespace mmalab
