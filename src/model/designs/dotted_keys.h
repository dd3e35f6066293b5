// toml++ limits the nesting of brackets, but a long dotted key overflows its stack.
#pragma once

#include <string>
#include <string_view>

namespace mmalab {

// Throws Error, with the file and the line, for a key with too many parts.
void require_short_keys(std::string_view text, const std::string& file);

}  // namespace mmalab
