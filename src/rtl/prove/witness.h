// From a false claim about one block to a vector for the whole unit.
#pragma once

#include <chrono>

#include "model/engine/engine.h"
#include "rtl/prove/claims.h"

namespace mmalab::rtl {

// Operands for which the claim's block goes wrong, as the first row of a set. Nothing if neither
// hard vectors nor the solver find any: the blocks in front may never give the inputs that it
// takes.
std::optional<Dot> find_witness(const Unit& unit, const Claim& claim, const Sources& blocks,
                                std::chrono::milliseconds limit);

}  // namespace mmalab::rtl
