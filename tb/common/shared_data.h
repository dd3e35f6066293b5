#pragma once

#include <filesystem>
#include <string>

namespace mmalab {

// A path below the folder of other people's vectors and data: $MMALAB_SHARED, else ../shared.
std::filesystem::path shared_path(const std::string& relative);
bool running_in_ci();

}  // namespace mmalab

// Something missing is a visible skip for users, and a failure in CI.
#define MMALAB_REQUIRE(present, what)                              \
  if (!(present)) {                                                \
    if (::mmalab::running_in_ci()) FAIL() << "missing " << (what); \
    GTEST_SKIP() << "missing " << (what);                          \
  }
#define MMALAB_REQUIRE_PATH(path) MMALAB_REQUIRE(std::filesystem::exists(path), path)
