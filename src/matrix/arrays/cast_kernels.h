// The vectorised loops of conversion and quantisation. Codes lie side by side, aligned or not.
#pragma once

#include <array>
#include <cstddef>

#include "model/blocks/caster.h"

namespace mmalab {

// From fp32 into a floating-point format that has a zero, 1 to 23 fraction bits, and no normal
// value below fp32's.
struct Narrowing {
  Format format;
  bool to_nearest = true;  // even, or else toward zero
  bool flush = false;
  std::array<Code, 2> overflowed{};  // the result of a positive overflow, and of a negative one
};

// Those that take or give doubles need the default floating-point environment.
struct CastKernels {
  // Codes of 1, 2 or 4 bytes, of a format that is_widened(). An infinity becomes a NaN.
  void (*widen)(const Format& format, const char* codes, int bytes, std::size_t count,
                float* values);
  // Rounded to odd, so that a next rounding to two bits fewer is the only one that counts. What
  // lies beyond fp32's range may become infinite.
  void (*round_to_odd)(const char* doubles, std::size_t count, float* values);
  // These two return how many values they left out: the infinities and NaN, and negative values
  // for an unsigned format. Those get any code, and are not in `counts`.
  std::size_t (*narrow)(const Narrowing& to, const char* floats, std::size_t count, char* codes,
                        CastCounts& counts);
  std::size_t (*to_doubles)(const char* floats, std::size_t count, char* doubles);

  // Counts the subnormals, and the values whose padding is not zero. Returns the OR of all codes.
  Code (*survey)(const Format& format, const char* codes, int bytes, std::size_t count,
                 CastCounts& counts);

  // Each block of `lanes` values, of which the last may be short, has one peak and one divisor. A
  // peak is the largest magnitude, and a NaN wins.
  void (*find_peaks)(const float* values, std::size_t count, std::size_t lanes, float* peaks);
  void (*divide)(const float* values, std::size_t count, std::size_t lanes, const double* divisors,
                 double* quotients);
};

// For the SIMD target in use.
const CastKernels& cast_kernels();

// Whether each finite value becomes an fp32 without a rounding and without a subnormal product.
inline bool is_widened(const Format& format) {
  return !format.is_integer() && format.has_zero && format.bits() <= 32 && format.frac_bits <= 23 &&
         format.max_exponent() <= 127 && format.min_exponent() <= 127 &&
         (format.bias == 127 || format.min_exponent() - format.frac_bits >= -126);
}

}  // namespace mmalab
