// Codes as numbers, for people. No datapath uses host floating point.
#pragma once

#include <optional>
#include <string>

#include "model/formats/format.h"

namespace mmalab {

// Hex digits, with or without 0x. Throws Error for other text, and for more bits than the format's.
Code read_bit_pattern(std::string_view text, const Format& format);

// Of the largest finite value.
Code largest_code(const Format& format);

bool is_subnormal_code(const Format& format, Code code);

// Exact for every format whose values a double holds.
double to_double(const Format& format, Code code);

// The shortest decimal that reads back as the same double, or "inf", "-inf" or "nan". A value that
// no double holds is written as an exact hex float.
std::string decimal_text(const Format& format, Code code);

// How many steps through the format's finite values lead from `from` to `to`, with both zeros as
// one value. Nothing if either is not finite.
std::optional<std::uint64_t> ulp_distance(const Format& format, Code from, Code to);

}  // namespace mmalab
