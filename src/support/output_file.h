#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace mmalab {

// A result that appears whole or not at all: it is written beside its path, and takes that name
// on commit(). `-` is standard output; that, a device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  // Without a commit, removes what was written.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  // Both throw Error when the system refuses, as on a full disk.
  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;
  std::string unfinished_;
  std::FILE* file_ = nullptr;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

// Creates the folder if need be, and throws Error unless a file can be created in it.
void require_writable_folder(const std::filesystem::path& folder);

}  // namespace mmalab
