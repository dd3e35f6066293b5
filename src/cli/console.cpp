#include "cli/console.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "support/error.h"

namespace mmalab {
namespace {

[[noreturn]] void fail_to_print() {
  throw Error("standard output: cannot write: ", std::strerror(errno));
}

void print_error_stream(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void print_out(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush_out() {
  if (std::fflush(stdout) != 0) fail_to_print();
}

void print_note(std::string_view text) {
  print_error_stream(concat("mmalab: ", text, "\n"));
}

ProgressLine::ProgressLine()
    : is_terminal_(::isatty(STDERR_FILENO) != 0),
      next_update_(std::chrono::steady_clock::now() + std::chrono::milliseconds(500)) {}

ProgressLine::~ProgressLine() {
  clear();
}

void ProgressLine::update(std::string_view text) {
  const auto now = std::chrono::steady_clock::now();
  if (!is_terminal_ || now < next_update_) return;
  next_update_ = now + std::chrono::milliseconds(100);
  is_shown_ = true;
  print_error_stream(concat("\r", text, "\x1b[K"));
}

void ProgressLine::clear() {
  if (is_shown_) print_error_stream("\r\x1b[K");
  is_shown_ = false;
}

std::string table_text(const std::vector<std::vector<std::string>>& rows,
                       std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      line += alignment[i] == 'r' ? concat(padding, row[i], "  ") : concat(row[i], padding, "  ");
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string number_text(const char* format, double value) {
  std::string text(std::snprintf(nullptr, 0, format, value), '\0');
  std::snprintf(text.data(), text.size() + 1, format, value);
  return text;
}

std::string with_commas(std::uint64_t count) {
  std::string text = concat(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

}  // namespace mmalab
