// The numbers in a text matrix, as spreadsheets and programs spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/formats/format.h"

namespace mmalab {

struct TextNumber {
  Code code = 0;               // of the nearest fp64, or a raw code
  bool is_raw_code = false;    // 0x3c00; a hex float has a p
  char decimal_mark = 0;       // '.', ',' or none
  bool looks_grouped = false;  // as in 1,234, the mark could separate thousands
};

// Takes a sign (U+2212 too), a decimal point or comma, an exponent (Fortran's D too), inf, nan, a
// hex float or a hex code. Throws Error for a number too large for fp64.
std::optional<TextNumber> parse_cell(std::string_view text);

// Without the blanks around it, no-break spaces included.
std::string_view trim_cell(std::string_view text);

}  // namespace mmalab
