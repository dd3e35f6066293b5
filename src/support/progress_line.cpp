#include "support/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "support/text.h"

namespace mmalab {

ProgressLine::ProgressLine(int pause_ms)
    : pause_(pause_ms),
      is_terminal_(::isatty(STDERR_FILENO) != 0),
      next_update_(std::chrono::steady_clock::now() + 5 * pause_) {}

ProgressLine::~ProgressLine() {
  clear();
}

void ProgressLine::update(std::string_view text) {
  const auto now = std::chrono::steady_clock::now();
  if (!is_terminal_ || now < next_update_) return;
  next_update_ = now + pause_;
  is_shown_ = true;
  // A line that wraps cannot be rewritten.
  winsize terminal{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
  if (terminal.ws_col > 0) text = text.substr(0, terminal.ws_col - 1);
  std::fputs(concat("\r", text, "\x1b[K").c_str(), stderr);
}

void ProgressLine::clear() {
  if (is_shown_) std::fputs("\r\x1b[K", stderr);
  is_shown_ = false;
}

}  // namespace mmalab
