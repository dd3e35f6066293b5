#include "tb/common/shared_data.h"

#include <cstdlib>

namespace mmalab {

std::filesystem::path shared_path(const std::string& relative) {
  const char* folder = std::getenv("MMALAB_SHARED");
  return std::filesystem::path(folder != nullptr ? folder : "../shared") / relative;
}

bool running_in_ci() {
  const char* value = std::getenv("CI");
  return value != nullptr && *value != '\0';
}

}  // namespace mmalab
