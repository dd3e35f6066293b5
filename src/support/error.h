#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "support/text.h"

namespace mmalab {

// Bad input or usage. The message is written for the user; the program prints it and exits 2.
class Error : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Error(const Parts&... parts) : std::runtime_error(concat(parts...)) {}
};

// Where something was read: a file and a line, or an option's name with line 0.
struct Place {
  std::string file;
  std::uint64_t line = 0;

  std::string text() const { return line == 0 ? file : concat(file, ":", line); }
};

// Runs `action`, and puts `place` in front of any Error that it throws.
template <typename Action>
auto at_place(const Place& place, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (place.file.empty()) throw;
    throw Error(place.text(), ": ", error.what());
  }
}

}  // namespace mmalab
