// The `ref` engine: the blocks' plain functions, run in the netlist's order.
#pragma once

#include <memory>

#include "model/engine/chain.h"

namespace mmalab {

std::unique_ptr<BlockModel> make_ref_model(const Netlist& netlist);
std::unique_ptr<ChainEngine> make_ref_engine(const Unit& unit);

// The term on every wire of one block, by node and then by lane.
using WireValues = std::vector<std::vector<Term<Wide>>>;
WireValues trace_block(const Netlist& netlist, const BlockInputs& inputs);

}  // namespace mmalab
