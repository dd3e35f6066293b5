// Refuses an output that would replace an input. The readers and OutputFile report their files
// here, so no command has to, and whichever of the two comes second throws Error.
#pragma once

#include <string>

namespace mmalab {

// For main(). Without it nothing is refused, since a library's caller may mean to write a file
// back.
void guard_inputs();

// `-` is standard input, which may have been redirected from a file.
void note_input(const std::string& path);
void note_output(const std::string& path);

// While it lives, opening this file does not make it an input: the result may replace it.
class ExpendableInput {
 public:
  explicit ExpendableInput(const std::string& path);
  ~ExpendableInput();
};

}  // namespace mmalab
