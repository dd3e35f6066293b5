// Runs a dot product of any length as a chain of blocks, on any model of one block.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "model/engine/engine.h"
#include "model/netlist/netlist.h"
#include "support/random.h"

namespace mmalab {

// A model of one netlist.
class BlockModel {
 public:
  virtual ~BlockModel() = default;
  virtual Code evaluate(const BlockInputs& inputs) = 0;
  // The term on the netlist's `carried` wire after evaluate(). Asked only if it has one.
  virtual Term<Wide> carried() const { throw Error("this engine keeps no running sum"); }
};

// The products that one block takes.
struct BlockSpan {
  std::size_t index = 0;
  std::size_t first = 0;
  std::size_t count = 0;
};

// The most products that one block takes: a short instruction leaves the other lanes idle.
inline std::size_t block_depth(const Unit& unit) {
  return std::min(unit.n_fma, unit.k.value_or(unit.n_fma));
}

// The block of a dot product of `depth` products that follows `previous`, or the first block.
// Its count is 0 at the end.
BlockSpan next_block(const Unit& unit, std::size_t depth, const BlockSpan* previous = nullptr);

// The value on a netlist's random input `input`, the same on every engine.
inline std::uint64_t random_input(const Unit& unit, std::uint64_t position, std::size_t block,
                                  int input) {
  return random_at(unit.seed, position, block, input) >> (64 - unit.random_bits);
}

class ChainEngine : public Engine {
 public:
  // The netlist outlives the model.
  using ModelFactory = std::function<std::unique_ptr<BlockModel>(const Netlist&)>;
  // Sees each block just after its model has run.
  using Observer =
      std::function<void(const BlockSpan&, const Netlist&, const BlockInputs&, Code d)>;

  // Makes one model, and a second if c has its own format, since later blocks read d instead.
  // With a running sum, d becomes c only where a new instruction starts.
  ChainEngine(const Unit& unit, const ModelFactory& make_model);

  void evaluate(std::span<const Dot> dots, std::span<Code> d) override;
  Code run(const Dot& dot, const Observer& observer = nullptr);

 private:
  struct Stage {
    Netlist netlist;
    std::unique_ptr<BlockModel> model;
  };

  void load(const Dot& dot, const BlockSpan& block);

  Unit unit_;
  Stage first_;
  Stage later_;  // unused if the first serves every block
  BlockInputs inputs_;
};

}  // namespace mmalab
