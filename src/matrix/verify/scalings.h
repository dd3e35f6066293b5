// The ways to choose, and to read, scales and factors that a search tries.
#pragma once

#include "matrix/gemm/product.h"

namespace mmalab {

// Options of `gemm` without their dashes, each with its value, or with none for a flag.
using OptionValues = std::vector<std::pair<std::string, std::string>>;

struct ScalingGuess {
  Operands operands;
  OptionValues options;  // that turn the user's operands into these
  int rarity = 0;
};

// The user's own comes first. Others may not fit.
std::vector<ScalingGuess> scalings_for(const Operands& operands, const Unit& unit,
                                       bool names_formats);

}  // namespace mmalab
