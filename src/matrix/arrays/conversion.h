// Whole arrays from one format into another, with an account of what changed.
#pragma once

#include <functional>

#include "matrix/arrays/array.h"
#include "model/blocks/caster.h"

namespace mmalab {

// Called now and then during long work. It may throw to stop it.
using Heartbeat = std::function<void()>;

struct ConversionReport {
  std::string name;
  std::string from;  // a format, or "raw codes"
  std::string to;
  std::string method;  // empty if the codes were taken as they are
  CastCounts counts;

  // Such as "A.npy: fp32 to fp16 (rne): of 16 values, 15 rounded, 0 flushed to zero, ...".
  std::string text() const;
};

struct Converted {
  Array array;
  ConversionReport report;
};

// Raw codes stand for the format's values. An array that the rule leaves as it is, such as fp32
// that goes to tf32 under no rounding rule, is shared, not copied. Throws Error with the element at
// fault.
Converted convert_array(const Array& source, const Format& format, const CastRule& rule = {},
                        const Heartbeat& heartbeat = nullptr);

// The same, for a reader who takes any strides. A source with a Keep is converted once.
Converted convert_operand(const Array& source, const Format& format, CastRule rule,
                          const Heartbeat& heartbeat);

// Whether the format has every value of the array, which is never so for raw codes.
bool holds_exactly(const Format& format, const Array& array);

// The same values in a format that NumPy has: their own, or else the narrowest that holds them.
Array as_numpy_values(const Array& array);

// Calls `take(row, first, codes)` for runs of the array's rows, in order.
void for_each_run(const Array& array, const Heartbeat& heartbeat,
                  const std::function<void(std::size_t, std::size_t, std::span<Code>)>& take,
                  std::size_t multiple_of = 1);

// Calls `take(first, codes, count)` for runs of elements in C order, which lie side by side as the
// array's own items. A run is whole blocks of `lanes`; the last block of a row may be short.
void for_each_packed_run(const Array& array, const Heartbeat& heartbeat,
                         const std::function<void(std::size_t, const char*, std::size_t)>& take,
                         std::size_t lanes = 1);

}  // namespace mmalab
