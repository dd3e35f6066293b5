// A vector that tells two near designs apart lies on an edge of the arithmetic. So do many of its
// variations, where fresh vectors seldom land.
#pragma once

#include "model/engine/engine.h"
#include "support/random.h"

namespace mmalab {

// `dot` with a few terms changed in size, sign, bits or lane, or copied.
Dot variation_of(const Unit& unit, Dot dot, RandomStream& random);

}  // namespace mmalab
