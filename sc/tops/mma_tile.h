// A whole instruction: for each element of D, a chain of MmaUnits that covers k. Combinational.
//
//   mmalab::sc::MmaTile tile("tile", unit, {.m = 16, .n = 8, .k = 16});
//
// The ports are an MmaUnit's, with whole matrices in the order that TileShape describes. random_i
// has the lanes of every block of element 0, then those of element 1, and so on. A running sum
// stays inside, so the tile has no ports for it.
#pragma once

#include "model/engine/chain.h"
#include "sc/tops/mma_unit.h"
#include "sc/tops/tile_shape.h"

namespace mmalab::sc {

class MmaTile : public Module, public UnitPorts {
 public:
  SC_HAS_PROCESS(MmaTile);
  MmaTile(const sc_core::sc_module_name& module_name, const Unit& unit, const TileShape& shape);
  const char* kind() const override { return "MmaTile"; }

 private:
  using Wire = Signal<sc_dt::sc_bv_base>;
  // Some lanes of a port, on a wire that may have more: those are zeros.
  struct PartSelect {
    const VectorIn& port;
    int low;
    int bits;
    Wire& wire;
  };

  Wire& make_wire(const char* wire_name, int bits);
  void select(const VectorIn& port, std::size_t first_lane, std::size_t lanes, VectorIn& target);
  void connect_operands(MmaUnit& block, int row, int column, const BlockSpan& span);
  void make_chain(int row, int column);
  void distribute();
  void collect();

  const Unit unit_;
  const TileShape shape_;
  const Netlist first_netlist_;
  const Netlist later_netlist_;  // once c is an earlier d
  std::deque<Wire> wires_;
  std::vector<PartSelect> selects_;
  std::size_t random_lanes_taken_ = 0;
  std::vector<std::reference_wrapper<const Wire>> results_;
};

}  // namespace mmalab::sc
