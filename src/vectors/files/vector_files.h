// Finds and opens vector files of either kind.
#pragma once

#include "vectors/files/vector_source.h"

namespace mmalab {

// A file or `-` stands for itself. A folder gives, in sorted order, the .vec files and the
// Khattak-Mikaitis d files below it, outside hidden folders. Throws Error if a path gives none.
std::vector<std::string> find_vector_files(const std::vector<std::string>& paths);

std::unique_ptr<VectorSource> open_vector_file(const std::string& file);

// For a filter that fills in d, and may do so in place. The file counts as an input to be spared
// (support/input_guard.h) only once a row turns out to have a d, or a set is passed over.
std::unique_ptr<VectorSource> open_stimulus_file(const std::string& path);

}  // namespace mmalab
