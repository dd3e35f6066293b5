#pragma once

#include <iconv.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.h"

namespace mmalab {

// For messages: `-` is standard input.
inline std::string input_name(const std::string& path) {
  return path == "-" ? "<stdin>" : path;
}

// Streams the lines of a text file as people save it: LF, CRLF or CR line ends, with or without a
// last one, in UTF-8 with or without a byte-order mark, or in UTF-16 with one.
class LineReader {
 public:
  // Enough for K = 1,000,000 in fp64; it bounds the memory that a file without line ends takes.
  static constexpr std::size_t kLongestLine = std::size_t{64} << 20;

  // `-` is standard input. `name` replaces the path in places. Throws Error if it cannot be opened.
  explicit LineReader(const std::string& path, const std::string& name = "");
  ~LineReader();
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  // The next line without its end, valid until the next call; nothing after the last.
  std::optional<std::string_view> next();
  // The file and the number of the line last returned.
  const Place& place() const { return place_; }

 private:
  bool read_more();
  void read_byte_order_mark();
  void decode_utf16();

  Place place_;
  int descriptor_ = 0;
  bool has_begun_ = false;
  iconv_t utf16_ = nullptr;
  std::string undecoded_;
  std::string text_;
  std::size_t start_ = 0;
  bool after_carriage_return_ = false;
};

// The whole of a small text file, as UTF-8 with LF line ends.
std::string read_text_file(const std::string& path, std::size_t most_bytes);

}  // namespace mmalab
