#pragma once

#include <span>
#include <string_view>

namespace mmalab {

// A text file built into the program by mmalab_embed in cmake/Targets.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace mmalab
