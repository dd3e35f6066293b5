#include "vectors/files/vector_source.h"

#include "model/blocks/decode.h"
#include "model/blocks/value.h"

namespace mmalab {

bool Expected::is_met_by(const Format& format, Code d) const {
  if (match == Match::kAnyNan) return decode(format, d).kind == Kind::kNan;
  if (match == Match::kAnyZero) return decode(format, d).is_zero();
  if (match == Match::kInterval) {
    const auto from_low = ulp_distance(format, code, d);
    return from_low &&
           std::max(from_low, ulp_distance(format, d, high)) <= ulp_distance(format, code, high);
  }
  return match == Match::kCode && d == code;
}

Code Expected::nearest_to(const Format& format, Code d) const {
  const bool is_above = match == Match::kInterval && to_double(format, d) > to_double(format, high);
  return is_above ? high : code;
}

std::string Expected::text(const Format& format) const {
  if (match == Match::kAnyNan) return "nan";
  if (match == Match::kAnyZero) return "zero";
  if (match == Match::kInterval)
    return concat(to_hex(code, format.bits()), "..", to_hex(high, format.bits()));
  return match == Match::kCode ? to_hex(code, format.bits()) : "";
}

}  // namespace mmalab
