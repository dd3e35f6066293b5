#include "support/line_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace mmalab {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;

void append_utf8(std::string& text, unsigned point) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  const int followers = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xff80U >> followers) | (point >> (6 * followers)));
  for (int i = followers - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
  }
}

}  // namespace

LineReader::LineReader(const std::string& path) : place_{path == "-" ? "<stdin>" : path} {
  if (path == "-") return;
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw Error(path, ": cannot open: ", std::strerror(errno));
}

LineReader::~LineReader() {
  if (descriptor_ != STDIN_FILENO) ::close(descriptor_);
}

std::optional<std::string_view> LineReader::next() {
  if (after_carriage_return_) {
    if (start_ == text_.size() && !read_more()) return std::nullopt;
    if (text_[start_] == '\n') ++start_;
    after_carriage_return_ = false;
  }
  std::size_t length = 0;
  for (;;) {
    const auto end = std::find_if(text_.begin() + static_cast<std::ptrdiff_t>(start_ + length),
                                  text_.end(), [](char c) { return c == '\n' || c == '\r'; });
    length = static_cast<std::size_t>(end - text_.begin()) - start_;
    if (length > kLongestLine) {
      throw Error(place_.file, ":", place_.line + 1, ": the line is longer than ",
                  kLongestLine >> 20, " MiB");
    }
    const bool has_end = end != text_.end();
    if (has_end) {
      after_carriage_return_ = *end == '\r';
    } else if (read_more()) {
      continue;
    } else if (length == 0) {
      return std::nullopt;
    }
    const std::string_view line(text_.data() + start_, length);
    start_ += length + (has_end ? 1 : 0);
    ++place_.line;
    return line;
  }
}

// Adds at least one character to text_, or returns false at the end of the file.
bool LineReader::read_more() {
  text_.erase(0, start_);
  start_ = 0;
  const std::size_t size_before = text_.size();
  while (text_.size() == size_before) {
    char chunk[kChunkBytes];
    const ssize_t count = ::read(descriptor_, chunk, sizeof chunk);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw Error(place_.file, ": cannot read: ", std::strerror(errno));
    undecoded_.append(chunk, static_cast<std::size_t>(count));
    if (encoding_ == Encoding::kUnknown) {
      if (count > 0 && undecoded_.size() < 3) continue;
      detect_encoding();
    }
    if (encoding_ == Encoding::kUtf8) {
      text_ += undecoded_;
      undecoded_.clear();
    } else {
      decode_utf16();
    }
    if (count > 0) continue;
    if (!undecoded_.empty()) throw Error(place_.file, ": the file ends inside a UTF-16 character");
    break;
  }
  return text_.size() > size_before;
}

void LineReader::detect_encoding() {
  encoding_ = undecoded_.starts_with("\xff\xfe")   ? Encoding::kUtf16Little
              : undecoded_.starts_with("\xfe\xff") ? Encoding::kUtf16Big
                                                   : Encoding::kUtf8;
  if (encoding_ != Encoding::kUtf8) {
    undecoded_.erase(0, 2);
  } else if (undecoded_.starts_with("\xef\xbb\xbf")) {
    undecoded_.erase(0, 3);
  } else if (undecoded_.substr(0, 4).find('\0') != std::string::npos) {
    throw Error(place_.file, ":1: this is binary, or UTF-16 without a byte-order mark; ",
                "save it as UTF-8 text");
  }
}

void LineReader::decode_utf16() {
  const std::size_t high = encoding_ == Encoding::kUtf16Little ? 1 : 0;
  const auto unit_at = [&](std::size_t i) {
    return unsigned{static_cast<unsigned char>(undecoded_[i + high])} << 8 |
           static_cast<unsigned char>(undecoded_[i + 1 - high]);
  };
  std::size_t used = 0;
  while (used + 2 <= undecoded_.size()) {
    unsigned point = unit_at(used);
    if ((point & 0xfc00) == 0xd800) {
      if (used + 4 > undecoded_.size()) break;
      used += 2;
      point = 0x10000 + ((point & 0x3ff) << 10) + (unit_at(used) & 0x3ff);
    }
    used += 2;
    append_utf8(text_, point);
  }
  undecoded_.erase(0, used);
}

std::string read_text_file(const std::string& path, std::size_t most_bytes) {
  LineReader lines(path);
  std::string text;
  while (const auto line = lines.next()) {
    text.append(*line).push_back('\n');
    if (text.size() > most_bytes) {
      throw Error(path, ": the file is larger than the limit of ", most_bytes, " bytes");
    }
  }
  return text;
}

}  // namespace mmalab
