// Caster's results and counts, for many values at once.
#pragma once

#include <optional>

#include "matrix/arrays/cast_kernels.h"

namespace mmalab {

// Finite floats that are rounded to nearest even or toward zero go through the vectorised kernels,
// and everything else through Caster. It needs the default floating-point environment.
class RunCaster {
 public:
  // A source code takes `from_bytes`, and a result as few bytes as it can.
  RunCaster(const Format& from, int from_bytes, const Format& to, const CastRule& rule = {});

  // The values are at `position` and onward, which keys stochastic rounding. Throws as Caster does.
  void cast(const void* source, std::size_t count, std::uint64_t position, void* target);

  CastCounts& counts() { return caster_.counts; }
  // Caster's own, for single values.
  Caster& caster() { return caster_; }
  // After an Error, that of the value at fault.
  std::uint64_t position() const { return position_; }

 private:
  enum class Source { kOther, kFloats, kNarrow, kDoubles };

  void cast_part(const char* source, std::size_t count, std::uint64_t position, char* target);

  Format from_;
  int from_bytes_;
  int to_bytes_;
  bool must_be_exact_;
  Caster caster_;
  Source source_ = Source::kOther;
  std::optional<Narrowing> narrowing_;  // nothing if the kernels' results are doubles
  std::uint64_t position_ = 0;
};

}  // namespace mmalab
