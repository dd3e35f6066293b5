// Files and folders that are removed when a signal ends the program.
#pragma once

#include <filesystem>

namespace mmalab {

// The name must stay as it is until it is forgotten.
void note_unfinished(const char* name);
void forget_unfinished(const char* name);

// Safe in a signal handler.
void remove_unfinished_files();

// A new folder, removed with its contents on destruction or by a fatal signal.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& stem);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace mmalab
