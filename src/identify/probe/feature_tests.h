// The first questions to an unknown unit. They assume nothing but its formats, and most have two
// or three terms, so that each answer depends on few knobs.
#pragma once

#include "model/engine/engine.h"

namespace mmalab {

struct Question {
  Dot dot;
  std::string source;
};

// `formats` is any unit with the device's formats.
std::vector<Question> feature_tests(const Unit& formats, std::uint64_t seed);

}  // namespace mmalab
