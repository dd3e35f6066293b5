// Whether a format has every value of another, or of a wire.
#pragma once

#include "model/formats/format.h"
#include "model/formats/term.h"

namespace mmalab {

bool holds_finite_values_of(const Format& wide, const Format& narrow);
// The infinities too. A NaN is no value.
bool holds_values_of(const Format& wide, const Format& narrow);
// Every finite value that the wire's width and exponents allow, with either sign.
bool holds_finite_values_of(const Format& wide, const WireType& wire);

}  // namespace mmalab
