#include "matrix/files/hex_file.h"

#include <algorithm>
#include <array>
#include <utility>

namespace mmalab {
namespace {

// Splits lines into words, without comments and without the underscores between digits.
class HexWords {
 public:
  std::vector<std::string> of(std::string_view line) {
    std::vector<std::string> words(1);
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string_view pair = line.substr(i, 2);
      if (!in_comment_ && pair == "//") break;
      const bool is_mark = pair == (in_comment_ ? "*/" : "/*");
      if (is_mark) {
        in_comment_ = !in_comment_;
        ++i;
      }
      if (is_mark || std::string_view(" \t\r,\x1a").find(line[i]) != std::string_view::npos) {
        words.emplace_back();
      } else if (!in_comment_ && line[i] != '_') {
        words.back() += line[i];
      }
    }
    std::erase(words, "");
    return words;
  }

  bool is_in_comment() const { return in_comment_; }

 private:
  bool in_comment_ = false;
};

}  // namespace

Array read_hex(const InputFile& file) {
  HexWords words;
  std::vector<Code> codes;
  std::size_t width = 0;
  file.for_each_line([&](std::string_view line, std::uint64_t) {
    const std::size_t first = codes.size();
    for (const std::string& word : words.of(line)) {
      if (word.starts_with('@')) {
        if (parse_hex(word.substr(1)) == codes.size()) continue;
        throw Error(quoted_text(word), " is not the next address, and a matrix has no gaps");
      }
      const auto code = parse_hex(word);
      if (!code) throw Error(quoted_text(word), " is not a hex word of at most 64 bits");
      codes.push_back(*code);
    }
    const std::size_t count = codes.size() - first;
    if (first == 0) width = count;
    if (count != 0 && count != width)
      throw Error("this row has ", count, " words where the first has ", width);
  });
  if (words.is_in_comment()) throw Error(file.name(), ": a /* comment has no end");
  if (width == 0) throw Error(file.name(), ": there are no numbers in it");
  ArrayBuilder builder({codes.size() / width, width}, std::nullopt, 8);
  builder.write(0, codes);
  Array array = std::move(builder).finish(file.name());
  array.from_text = true;
  return array;
}

bool looks_like_hex(const InputFile& file) {
  constexpr std::size_t kBytesSeen = 4096;
  std::string start = file.bytes_at(0, kBytesSeen);
  if (file.size() > kBytesSeen) start.erase(start.find_last_of(" \t\n") + 1);
  HexWords words;
  std::vector<std::size_t> lengths;
  for (const std::string_view line : split(start, '\n')) {
    if (line.find(',') < line.find('/')) return false;
    for (const std::string& word : words.of(line)) {
      if (word.starts_with('@')) continue;
      if (word.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) return false;
      lengths.push_back(word.size());
    }
  }
  return lengths.size() > 1 && std::ranges::min(lengths) == std::ranges::max(lengths) &&
         std::ranges::count(std::array{2U, 4U, 8U, 16U}, lengths.front()) > 0;
}

}  // namespace mmalab
