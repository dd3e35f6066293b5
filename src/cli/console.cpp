#include "cli/console.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "support/error.h"

namespace mmalab {
namespace {

[[noreturn]] void fail_to_print() {
  throw Error("standard output: cannot write: ", std::strerror(errno));
}

}  // namespace

void print_out(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush_out() {
  if (std::fflush(stdout) != 0) fail_to_print();
}

void print_note(std::string_view text) {
  const std::string line = concat("mmalab: ", text, "\n");
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace mmalab
