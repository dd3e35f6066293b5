#include "matrix/files/input_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "support/input_guard.h"
#include "support/line_reader.h"

namespace mmalab {
namespace {

constexpr std::size_t kFewestMappedBytes = 1 << 20;
thread_local bool is_mapping = false;

}  // namespace

MappedReading::MappedReading(bool is_wanted) : was_mapping_(is_mapping) {
  is_mapping = is_mapping || is_wanted;
}

MappedReading::~MappedReading() {
  is_mapping = was_mapping_;
}

InputFile::InputFile(const std::string& path) : name_(input_name(path)), path_(path) {
  note_input(path);
  if (path == "-") {
    copy_stream(stdin);
    return;
  }
  file_.reset(std::fopen(path.c_str(), "rbe"));
  struct stat status {};
  if (!file_ || ::fstat(::fileno(file_.get()), &status) != 0) {
    throw Error(name_, ": cannot open: ", std::strerror(errno));
  }
  size_ = static_cast<std::uint64_t>(status.st_size);
  if (!S_ISREG(status.st_mode)) {
    const auto stream = std::move(file_);
    copy_stream(stream.get());
  }
}

InputFile::InputFile(std::string name, const Source& source) : name_(std::move(name)) {
  copy_to_temporary_file([&](std::span<char> chunk) {
    require_memory(size_, "what it unpacks to");
    return source(chunk);
  });
}

void InputFile::copy_stream(std::FILE* stream) {
  copy_to_temporary_file(
      [&](std::span<char> chunk) { return std::fread(chunk.data(), 1, chunk.size(), stream); });
  if (std::ferror(stream) != 0) throw Error(name_, ": cannot read: ", std::strerror(errno));
}

void InputFile::copy_to_temporary_file(const Source& source) {
  const auto require_copy = [&](bool worked) {
    if (!worked) throw Error(name_, ": cannot copy to a temporary file: ", std::strerror(errno));
  };
  file_.reset(std::tmpfile());
  require_copy(file_ != nullptr);
  size_ = 0;
  std::string chunk(1 << 16, '\0');
  while (const std::size_t count = source(chunk)) {
    // No matrix file starts so, and /dev/zero would fill the disk.
    if (size_ == 0 && chunk.find_first_not_of('\0') >= count) throw Error(name_, ": not a matrix");
    require_copy(std::fwrite(chunk.data(), 1, count, file_.get()) == count);
    size_ += count;
  }
  require_copy(std::fflush(file_.get()) == 0 && std::fseek(file_.get(), 0, SEEK_SET) == 0);
  path_ = concat("/dev/fd/", ::fileno(file_.get()));
}

void InputFile::read(std::uint64_t offset, char* target, std::size_t count) const {
  while (count > 0) {
    const ssize_t got = ::pread(::fileno(file_.get()), target, count, static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) throw Error("cannot read: ", got == 0 ? "the file shrank" : std::strerror(errno));
    target += got;
    offset += got;
    count -= got;
  }
}

std::string InputFile::bytes_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(offset < size_ ? std::min<std::uint64_t>(count, size_ - offset) : 0, '\0');
  read(offset, bytes.data(), bytes.size());
  return bytes;
}

std::uint64_t InputFile::number_at(std::uint64_t offset, std::size_t bytes) const {
  const std::string digits = bytes_at(offset, bytes);
  if (digits.size() < bytes) throw Error("the file ends inside its header");
  std::uint64_t number = 0;
  for (std::size_t i = bytes; i-- > 0;) number = number << 8 | static_cast<std::uint8_t>(digits[i]);
  return number;
}

Array InputFile::array_at(std::uint64_t offset, const Shape& shape,
                          const std::optional<Format>& format, int item_bytes,
                          bool big_endian) const {
  const std::size_t bytes = checked_size(shape) * item_bytes;
  const std::uint64_t left = size_ - std::min(offset, size_);
  if (bytes > left) {
    throw Error("the file is cut short: its header promises ", bytes, " bytes of data, and ", left,
                " are there");
  }
  const bool is_swapped = big_endian != (std::endian::native == std::endian::big);
  if (is_mapping && bytes >= kFewestMappedBytes && !is_swapped) {
    const std::size_t length = offset + bytes;
    void* start = ::mmap(nullptr, length, PROT_READ, MAP_PRIVATE, ::fileno(file_.get()), 0);
    if (start != MAP_FAILED) {
      return {name_,
              format,
              item_bytes,
              shape,
              c_order_strides(shape, item_bytes),
              static_cast<const char*>(start) + offset,
              std::shared_ptr<void>(start, [length](void* mapped) { ::munmap(mapped, length); })};
    }
  }
  ArrayBuilder array(shape, format, item_bytes);
  read(offset, array.bytes(), bytes);
  if (is_swapped) {
    for (char* item = array.bytes(); item < array.bytes() + bytes; item += item_bytes) {
      std::reverse(item, item + item_bytes);
    }
  }
  return std::move(array).finish(name_);
}

void InputFile::for_each_line(
    const std::function<void(std::string_view, std::uint64_t)>& take) const {
  LineReader lines(path_, name_);
  while (const auto line = lines.next()) {
    at_place(lines.place(), [&] { take(*line, lines.place().line); });
  }
}

}  // namespace mmalab
