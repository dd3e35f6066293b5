#pragma once

#include "vectors/stimulus/dot_builder.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {

// Puts the terms of one kind of vector, which is neither kMix nor kHard, into an empty builder.
void follow_recipe(StimulusKind kind, const Unit& unit, RandomStream& random, DotBuilder& builder);

}  // namespace mmalab
