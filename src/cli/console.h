// Results go to standard output; notes and progress go to standard error.
#pragma once

#include <string>
#include <string_view>

#include "support/layout.h"
#include "support/progress_line.h"

namespace mmalab {

// Throws Error if standard output cannot take it.
void print_out(std::string_view text);
void flush_out();
// One line on standard error, after the program's name.
void print_note(std::string_view text);

// A path in a command that is printed for the user to run, where it must not pass for an option.
std::string path_word(std::string_view path);

}  // namespace mmalab
