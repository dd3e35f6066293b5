// Number formats as data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/names.h"

namespace mmalab {

// A bit pattern in some format, in the low bits.
using Code = std::uint64_t;

// Which codes of a floating-point format are NaN. An infinity, where the format has one, is the
// magnitude just above the largest finite one.
enum class NanCodes {
  kIeee,          // the top exponent with any fraction but 0
  kAllOnes,       // the largest magnitude, with either sign
  kNegativeZero,  // the sign bit alone; there is no -0
  kNone,
};
inline constexpr std::array<Named<NanCodes>, 4> kNanCodesNames{{
    {"ieee", NanCodes::kIeee},
    {"all-ones", NanCodes::kAllOnes},
    {"negative-zero", NanCodes::kNegativeZero},
    {"none", NanCodes::kNone},
}};

// A code is sign, exponent, fraction and padding, from the top. A "magnitude code" is its exponent
// and fraction alone. An integer format is two's complement or unsigned, `integer_bits` wide in
// all; it is a fixed-point format if `frac_bits` of these, fewer than all, lie below the point.
struct Format {
  std::string name;
  bool is_signed = true;
  int exp_bits = 0;
  int frac_bits = 0;
  int bias = 0;
  bool has_infinity = false;
  NanCodes nan_codes = NanCodes::kNone;
  bool has_zero = true;  // false for UE8M0, whose lowest exponent is an ordinary one
  int padding_bits = 0;  // low bits that travel with the code and are ignored: 13 for tf32
  int integer_bits = 0;
  int unused_bits = 0;  // top bits of an unsigned float that are ignored: 1 for UE4M3, a whole byte

  bool operator==(const Format&) const = default;

  bool is_integer() const { return integer_bits > 0; }
  int bits() const {
    if (is_integer()) return integer_bits;
    return (is_signed ? 1 : unused_bits) + magnitude_bits() + padding_bits;
  }
  Code sign_mask() const { return is_signed ? Code{1} << (bits() - 1) : 0; }

  // The rest is for floating-point formats.
  int magnitude_bits() const { return exp_bits + frac_bits; }
  int precision() const { return frac_bits + 1; }
  bool has_nan() const { return nan_codes != NanCodes::kNone; }
  bool has_negative_zero() const { return is_signed && nan_codes != NanCodes::kNegativeZero; }
  // Unbiased exponents of the least normal value and of the largest finite one.
  int min_exponent() const { return (has_zero ? 1 : 0) - bias; }
  int max_exponent() const;
  Code max_finite_magnitude() const {
    const Code all_ones = ~Code{0} >> (64 - magnitude_bits());
    if (nan_codes == NanCodes::kIeee) return all_ones - (Code{1} << frac_bits);
    return all_ones - (nan_codes == NanCodes::kAllOnes ? 1 : 0) - (has_infinity ? 1 : 0);
  }
  Code code_of(bool negative, Code magnitude) const {
    return (negative ? sign_mask() : 0) | magnitude << padding_bits;
  }
  // The positive quiet NaN with no payload, or the format's only NaN. A format without NaN gives
  // its largest value.
  Code default_nan() const;
};

// Throws Error, with the reason, unless a user's format makes sense.
void validate(const Format& format);

// The format that `name` stands for, in any letter case: one of `custom`, a fixed name, a P3109
// name such as binary8p4se, or intN or uintN. Throws Error otherwise.
Format format_named(std::string_view name, std::span<const Format> custom = {});
std::optional<Format> find_format(std::string_view name);

// Whether a format of the user's may not have this name. It may hide mxint8 and libraries' names.
bool is_reserved_format_name(std::string_view name);

// The formats with fixed names, and the usual integers.
const std::vector<Format>& common_formats();
const Format& fp32_format();
const Format& fp64_format();

}  // namespace mmalab
