// Finds and opens vector files of either kind.
#pragma once

#include "vectors/files/vector_source.h"

namespace mmalab {

// A file or `-` stands for itself. A folder gives, in sorted order, the .vec files and the
// Khattak-Mikaitis d files below it, outside hidden folders. Throws Error if a path gives none.
std::vector<std::string> find_vector_files(const std::vector<std::string>& paths);

std::unique_ptr<VectorSource> open_vector_file(const std::string& file);

}  // namespace mmalab
