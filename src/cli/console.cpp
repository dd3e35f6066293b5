#include "cli/console.h"

#include <cstdio>

#include "support/output_file.h"
#include "support/text.h"

namespace mmalab {

void print_out(std::string_view text) {
  OutputFile("-").write(text);
}

void flush_out() {
  OutputFile("-").commit();
}

void print_note(std::string_view text) {
  const std::string line = concat("mmalab: ", text, "\n");
  std::fwrite(line.data(), 1, line.size(), stderr);
}

std::string path_word(std::string_view path) {
  const bool is_standard_input = path == "-" || path.starts_with("-:");
  return shell_word(concat(path.starts_with('-') && !is_standard_input ? "./" : "", path));
}

}  // namespace mmalab
