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

}  // namespace mmalab
