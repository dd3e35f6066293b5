// Files and folders that remove_unfinished_files() removes when a signal ends the program.
#pragma once

namespace mmalab {

// The name must stay as it is until it is forgotten.
void note_unfinished(const char* name);
void forget_unfinished(const char* name);

}  // namespace mmalab
