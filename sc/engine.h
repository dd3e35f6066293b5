// The `sc` engine: the SystemC model, elaborated at run time. Use it from one thread only.
#pragma once

#include "model/engine/chain.h"

namespace mmalab {

std::unique_ptr<ChainEngine> make_sc_engine(const Unit& unit);

}  // namespace mmalab
