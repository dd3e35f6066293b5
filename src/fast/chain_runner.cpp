#include "fast/chain_runner.h"

#include "model/engine/ref.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

// A strip of B this deep stays in the caches while all strips of A pass.
constexpr int kPanelDepth = 256;

}  // namespace

// Calls copy(index among the outputs, index in the tiles, count) for each row of each tile.
template <typename Copy>
void ChainRunner::Tiling::for_each_run(const Copy& copy) const {
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t col = 0; col < cols; col += kTileCols) {
      const std::size_t tile = col / kTileCols * down() + row / kTileRows;
      copy(row * cols + col, tile * kTileSize + row % kTileRows * kTileCols,
           std::min<std::size_t>(kTileCols, cols - col));
    }
  }
}

void ChainRunner::run(const ChainBatch& batch, std::span<Code> sums, const Tick& tick) {
  const Encoder& encoder = plan_.blocks.front().netlist.encoder;
  if (!plan_.runs_on_ref && encoder.nan_rules.empty()) return run_tiles(batch, sums, tick);
  const std::vector<Code> c(sums.begin(), sums.end());
  if (!plan_.runs_on_ref) run_tiles(batch, sums, tick);
  for (std::size_t output = 0; output < sums.size(); ++output) {
    if (!plan_.runs_on_ref && decode(encoder.format, sums[output]).kind != Kind::kNan) continue;
    sums[output] = run_on_ref(batch, output, c[output]);
    if (tick) tick(plan_.runs_on_ref ? batch.depth : 0);
  }
}

Code ChainRunner::run_on_ref(const ChainBatch& batch, std::size_t output, Code c) {
  const Unit& unit = plan_.unit;
  const std::size_t row = batch.paired ? output : output / batch.b.size();
  const std::size_t col = batch.paired ? output : output % batch.b.size();
  Dot dot{read_line(batch.a.codes, row, batch.depth, unit.a),
          read_line(batch.b.codes, col, batch.depth, unit.b), c};
  if (const auto& scale = unit.scale) {
    const std::size_t count = (batch.depth - 1) / scale->lanes + 1;
    if (scale->scales_a()) dot.scale_a = read_line(batch.a.scales, row, count, scale->format);
    if (scale->scales_b()) dot.scale_b = read_line(batch.b.scales, col, count, scale->format);
  }
  if (needs_positions()) dot.position = batch.positions[output];
  if (!ref_) ref_ = make_ref_engine(unit);
  tiles_.count_on_ref((batch.depth - 1) / unit.n_fma + 1);
  return ref_->run(dot);
}

void ChainRunner::run_tiles(const ChainBatch& batch, std::span<Code> sums, const Tick& tick) {
  const DefaultFloatEnvironment environment;
  const Tiling tiling{batch.paired ? 1 : batch.a.size(), batch.b.size()};
  const std::size_t size = tiling.down() * tiling.across() * kTileSize;
  sums_.assign(size, 0);
  if (needs_positions()) positions_.resize(size);
  tiling.for_each_run([&](std::size_t output, std::size_t at, std::size_t count) {
    std::copy_n(&sums[output], count, &sums_[at]);
    if (needs_positions()) std::copy_n(&batch.positions[output], count, &positions_[at]);
  });
  for (std::size_t at = 0; at < size; at += kTileSize) tiles_.open(&sums_[at]);
  while (a_strips_.size() < tiling.down()) a_strips_.emplace_back(plan_, scratch_, true);

  const Unit& unit = plan_.unit;
  const std::size_t panel_blocks = kPanelDepth / unit.n_fma;
  for (BlockSpan block = next_block(unit, batch.depth); block.count > 0;) {
    panel_.clear();
    for (; block.count > 0 && panel_.size() < panel_blocks;
         block = next_block(unit, batch.depth, &block)) {
      panel_.push_back(block);
    }
    run_panel(batch, tiling, tick);
  }

  for (std::size_t at = 0; at < size; at += kTileSize) tiles_.close(&sums_[at]);
  tiling.for_each_run([&](std::size_t output, std::size_t at, std::size_t count) {
    std::copy_n(&sums_[at], count, &sums[output]);
  });
}

void ChainRunner::run_panel(const ChainBatch& batch, const Tiling& tiling, const Tick& tick) {
  const std::size_t depth = panel_.back().first + panel_.back().count - panel_.front().first;
  for (std::size_t i = 0; i < tiling.down() && !batch.paired; ++i) {
    a_strips_[i].assign(batch.a, i * kTileRows, kTileRows, panel_);
  }
  for (std::size_t j = 0; j < tiling.across(); ++j) {
    b_strip_.assign(batch.b, j * kTileCols, kTileCols, panel_);
    if (batch.paired) a_strips_.front().assign(batch.a, j * kTileCols, kTileCols, panel_);
    for (std::size_t i = 0; i < tiling.down(); ++i) {
      const std::size_t at = (j * tiling.down() + i) * kTileSize;
      const TileJob job{a_strips_[i], b_strip_,   panel_,
                        batch.paired, &sums_[at], needs_positions() ? &positions_[at] : nullptr};
      // The next tile's sums have long left the nearer caches.
      for (std::size_t next = at + kTileSize; next < std::min(at + 2 * kTileSize, sums_.size());
           next += kCacheLineBytes / sizeof(Code)) {
        __builtin_prefetch(&sums_[next]);
      }
      tiles_.run(job);
      if (tick) tick(depth * job.rows() * b_strip_.lines());
    }
  }
}

}  // namespace mmalab
