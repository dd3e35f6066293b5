// Co-simulation: the RTL beside the SystemC datapath in one kernel, compared at every block.
#pragma once

#include "rtl/verilator/engine.h"
#include "sc/waves/waves.h"
#include "vectors/replay/cross_check.h"

namespace mmalab::rtl {

// Its results are the RTL's. The implementation outlives it. Use it from one thread only.
std::unique_ptr<CrossCheckingEngine> make_cosim_engine(const Unit& unit,
                                                       const Implementation& implementation);

// For one call of sc::record_waves: each block is followed by the RTL's signals, as rtl.BLOCK. A
// user's module comes last, as rtl.NAME, with every signal inside it.
sc::SecondModelFactory rtl_beside(const Implementation& implementation);

}  // namespace mmalab::rtl
