// SHA-256 digests of results.
#pragma once

#include "matrix/arrays/array.h"

namespace mmalab {

// Of the elements' bytes, little-endian and in C order, as lower-case hex.
std::string sha256_of(const Array& array);

// In lower case. Throws Error unless the text is 64 hex digits.
std::string parse_sha256(std::string_view text);

// Whether it is that of D's codes, or of its values in the wider type that NumPy would need.
bool has_digest(const Array& d, const std::string& digest);

}  // namespace mmalab
