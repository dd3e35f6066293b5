#include "vectors/files/vector_source.h"

#include "model/blocks/decode.h"

namespace mmalab {

bool Expected::is_met_by(const Format& format, Code d) const {
  if (match == Match::kAnyNan) return decode(format, d).kind == Kind::kNan;
  if (match == Match::kAnyZero) return decode(format, d).is_zero();
  return match == Match::kCode && d == code;
}

std::string Expected::text(const Format& format) const {
  if (match == Match::kAnyNan) return "nan";
  if (match == Match::kAnyZero) return "zero";
  return match == Match::kCode ? to_hex(code, format.bits()) : "";
}

}  // namespace mmalab
