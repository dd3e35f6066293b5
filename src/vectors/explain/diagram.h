// A netlist as text.
#pragma once

#include <string>

#include "model/netlist/netlist.h"

namespace mmalab {

// A line for each block, from the decoders down to the encoder, with the wires drawn on the left.
std::string diagram_text(const Netlist& netlist);

// Each block's lanes, the width and the exponents of its outputs, and what it reads.
std::string wires_text(const Netlist& netlist);

}  // namespace mmalab
