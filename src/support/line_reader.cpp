#include "support/line_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/input_guard.h"

namespace mmalab {
LineReader::LineReader(const std::string& path, const std::string& name)
    : place_{!name.empty() ? name : input_name(path)} {
  note_input(path);
  if (path == "-") return;
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw Error(path, ": cannot open: ", std::strerror(errno));
}

LineReader::~LineReader() {
  if (utf16_ != nullptr) ::iconv_close(utf16_);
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
    char chunk[1 << 16];
    const ssize_t count = ::read(descriptor_, chunk, sizeof chunk);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw Error(place_.file, ": cannot read: ", std::strerror(errno));
    undecoded_.append(chunk, static_cast<std::size_t>(count));
    if (!has_begun_) {
      if (count > 0 && undecoded_.size() < 3) continue;
      read_byte_order_mark();
    }
    if (utf16_ == nullptr) {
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

void LineReader::read_byte_order_mark() {
  has_begun_ = true;
  if (undecoded_.starts_with("\xff\xfe") || undecoded_.starts_with("\xfe\xff")) {
    utf16_ = ::iconv_open("UTF-8", "UTF-16");
  } else if (undecoded_.starts_with("\xef\xbb\xbf")) {
    undecoded_.erase(0, 3);
  } else if (undecoded_.substr(0, 4).find('\0') != std::string::npos) {
    throw Error(place_.file, ":1: this is binary, or UTF-16 without a byte-order mark; ",
                "save it as UTF-8 text");
  }
}

// Leaves a character that has not arrived whole in undecoded_.
void LineReader::decode_utf16() {
  std::string decoded(2 * undecoded_.size(), '\0');
  char* from = undecoded_.data();
  char* to = decoded.data();
  std::size_t left = undecoded_.size();
  std::size_t room = decoded.size();
  if (::iconv(utf16_, &from, &left, &to, &room) != 0 && errno != EINVAL) {
    throw Error(place_.file, ": the file starts as UTF-16, and is not: ", std::strerror(errno));
  }
  text_.append(decoded.data(), to);
  undecoded_.erase(0, undecoded_.size() - left);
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
