// Codes to doubles and back, many at a time, without loss.
#pragma once

#include <cmath>
#include <cstddef>

#include "model/formats/format.h"
#include "model/formats/term.h"

namespace mmalab {

// Whether a double holds every value of the format.
inline bool fits_double(const Format& format) {
  if (format.is_integer()) return format.integer_bits <= 50;
  return format.frac_bits <= 52 && format.min_exponent() >= -1022 && format.max_exponent() <= 1023;
}

// A term's weight is 2^exponent, or 0 if it has no exponent. It follows from a decoded or rounded
// value: the value's own power of two, clamped to [least, most].
struct WeightRange {
  double least = 1;
  double most = 1;
};

inline WeightRange weights_of(const WireType& type) {
  return {std::ldexp(1.0, type.min_exponent), std::ldexp(1.0, type.max_exponent)};
}

// Powers of two are divided by subtracting their bits, which needs exponents of moderate size.
inline bool is_safe_exponent(int exponent) {
  return std::abs(exponent) <= 1000;
}

// Counts are rounded up to whole vectors. Every format must fit a double. Codes and values may be
// the same memory.
struct DoubleCodec {
  void (*decode)(const Format& format, bool flush, const Code* codes, std::size_t count,
                 double* values);
  // The values are the format's own.
  void (*encode)(const Format& format, Code nan, const double* values, std::size_t count,
                 Code* codes);
  // Returns the largest weight.
  double (*weigh)(WeightRange range, const double* values, std::size_t count, double* weights);
};

// Null on a target without the floating-point tiers.
const DoubleCodec* double_codec();

}  // namespace mmalab
