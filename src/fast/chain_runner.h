// Many chains of blocks of one length at once: the entry to `fast` for engines and for GEMM.
#pragma once

#include <functional>

#include "fast/tile_runner.h"

namespace mmalab {

struct ChainBatch {
  OperandLines a;
  OperandLines b;
  std::size_t depth = 0;  // at least 1
  // Line i of a meets line i of b alone. Otherwise it meets every line of b, and the outputs are
  // a row-major matrix.
  bool paired = false;
  // Of each output. Read only if the unit rounds stochastically.
  std::vector<std::uint64_t> positions;
  // If not 0, a new chain starts from zero after so many products. The sums are then fp32, and each
  // chain's result is added to them, to nearest even. A NaN among them may have any code.
  std::size_t promote = 0;

  std::size_t outputs() const { return paired ? a.size() : a.size() * b.size(); }
};

// Serves one thread at a time. Its memory grows with the outputs, and not with the depth.
class ChainRunner {
 public:
  // Gets the number of products done since its last call, many times a second. It may throw.
  using Tick = std::function<void(std::uint64_t products)>;

  // The plan outlives the runner.
  explicit ChainRunner(const UnitPlan& plan) : plan_(plan), tiles_(plan) {}

  bool needs_positions() const { return plan_.blocks.front().netlist.random_inputs > 0; }
  // Whether a batch may have that for `promote`.
  bool can_promote(std::size_t interval) const;
  // `sums` has each output's c before, and its d after.
  void run(const ChainBatch& batch, std::span<Code> sums, const Tick& tick = nullptr);

  const TierCounts& counts() const { return tiles_.counts(); }

 private:
  // The tiles that cover a batch, column by column. A paired batch has one row of outputs.
  struct Tiling {
    explicit Tiling(const ChainBatch& batch)
        : rows(batch.paired ? 1 : batch.a.size()), cols(batch.b.size()) {}

    std::size_t rows;
    std::size_t cols;

    std::size_t down() const { return (rows + kTileRows - 1) / kTileRows; }
    std::size_t across() const { return (cols + kTileCols - 1) / kTileCols; }
    std::size_t tiles() const { return down() * across(); }
    template <typename Copy>
    void for_each_row(std::size_t tile, const Copy& copy) const;
  };

  Code run_on_ref(const ChainBatch& batch, std::size_t output, Code c);
  void run_tiles(const ChainBatch& batch, std::span<Code> sums, const Tick& tick);
  void run_promoted(const ChainBatch& batch, std::span<Code> sums, const Tick& tick);
  void run_panels(const ChainBatch& batch, const Tiling& tiling, const Tick& tick);
  void run_panel(const ChainBatch& batch, const Tiling& tiling, const Tick& tick);
  void run_strips(const ChainBatch& batch, std::span<Strip> a, Strip& b, std::size_t first_tile,
                  const Tick& tick);

  const UnitPlan& plan_;
  TileRunner tiles_;
  StripScratch scratch_;
  std::vector<Strip> a_strips_;
  std::vector<Strip> b_strips_;
  std::vector<TileJob> jobs_;
  std::vector<BlockSpan> panel_;  // the blocks that the strips hold
  AlignedVector<Code> sums_;      // tile by tile
  AlignedVector<float> totals_;   // likewise, if chains are promoted
  std::vector<std::uint64_t> positions_;
  std::unique_ptr<ChainEngine> ref_;  // for running sums, and to find which NaN a result is
};

}  // namespace mmalab
