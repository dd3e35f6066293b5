// From what a person types to a code: decimal numbers, hex floats and bit patterns.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/blocks/value.h"
#include "model/formats/format.h"
#include "model/formats/rounding.h"

namespace mmalab {

class Real;

struct Conversion {
  Rounding mode = Rounding::kNearestEven;
  // Without one, the format's own standard decides: NaN for OCP E4M3 and FNUZ, else sat-none.
  std::optional<Overflow> overflow;
  RandomBits random;
};

struct ReadValue {
  Code code = 0;
  bool is_bit_pattern = false;
  bool rounded = false;       // the code's value is not the one given
  bool out_of_range = false;  // and the overflow rule chose it
};

// Rounds once. An integer format clamps. Throws Error for a NaN if the format has none.
ReadValue round_into(const Real& value, const Format& format, const Conversion& conversion = {});

// `text` is a bit pattern (0x3c00), or a number: 1.5e-3, 0x1.8p-3, 2^-24, inf or nan. Throws Error
// for anything else, and so for bare hex such as 3c00 or 0400.
ReadValue read_value(std::string_view text, const Format& format,
                     const Conversion& conversion = {});
// The same without bit patterns.
Real read_number(std::string_view text);

// Whether read_value() takes `text` as a bit pattern.
bool is_bit_pattern(std::string_view text);
// Whether a decimal number, such as 3800 in fp16, could as well be a pasted bit pattern.
bool could_be_bare_hex(std::string_view text, const Format& format);

// The words of a list, between commas or blanks, with or without [ ] around it.
std::vector<std::string> list_words(std::string_view text);

}  // namespace mmalab
