#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "matrix/arrays/array.h"

namespace mmalab {

// While one lives, this thread maps large arrays instead of reading them, so that only the parts in
// use cost any time. Their files must stay as they are for as long as the arrays are in use.
class MappedReading {
 public:
  explicit MappedReading(bool is_wanted = true);
  ~MappedReading();
  MappedReading(const MappedReading&) = delete;
  MappedReading& operator=(const MappedReading&) = delete;

 private:
  bool was_mapping_;
};

// A file whose size is known before a header is believed. A pipe, or `-` for standard input, is
// first copied to a temporary file.
class InputFile {
 public:
  // Fills some of the chunk and says how much; 0 at the end.
  using Source = std::function<std::size_t(std::span<char> chunk)>;

  explicit InputFile(const std::string& path);
  // What the source gives, such as a file that it unpacks.
  InputFile(std::string name, const Source& source);

  const std::string& name() const { return name_; }
  // Opens it again.
  const std::string& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  // Fewer bytes at the end of the file.
  std::string bytes_at(std::uint64_t offset, std::size_t count) const;
  // A little-endian unsigned integer.
  std::uint64_t number_at(std::uint64_t offset, std::size_t bytes) const;
  // Elements in C order. It throws Error, having allocated nothing, if the file is too short.
  Array array_at(std::uint64_t offset, const Shape& shape, const std::optional<Format>& format,
                 int item_bytes, bool big_endian) const;
  // Gives each line and its number to `take`, whose errors get the file and the line in front.
  void for_each_line(const std::function<void(std::string_view, std::uint64_t)>& take) const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void copy_stream(std::FILE* stream);
  void copy_to_temporary_file(const Source& source);
  void read(std::uint64_t offset, char* target, std::size_t count) const;

  std::string name_;
  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
  std::uint64_t size_ = 0;
};

}  // namespace mmalab
