#pragma once

#include "model/netlist/unit.h"
#include "rtl/tools/sources.h"

namespace mmalab::rtl {

// TOP_tb.sv: a testbench with `count` hard vectors of one block each, and the results of `ref`. It
// prints PASS, or ends in $fatal. A pipeline of so many `stages` gets a vector in every cycle.
SourceFile testbench_source(const Unit& unit, const std::string& top, int count, int stages = 0);

}  // namespace mmalab::rtl
