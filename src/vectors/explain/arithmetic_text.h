// A unit's arithmetic in sentences, from its netlist: enough to implement it without mmalab.
#pragma once

#include <string>

#include "model/netlist/unit.h"

namespace mmalab {

// Markdown: paragraphs and a numbered list, with a step for each block.
std::string arithmetic_text(const Unit& unit);

}  // namespace mmalab
