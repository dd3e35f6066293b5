#include "fast/chain_runner.h"

#include <bit>

#include "model/blocks/holds.h"
#include "model/engine/ref.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

// A strip of B this deep stays in the caches while a band of A's strips passes, and the band stays
// while all of B's pass.
constexpr int kPanelDepth = 256;
constexpr std::size_t kBandTiles = 32;

bool ends_chain(const ChainBatch& batch, std::size_t k) {
  return k == batch.depth || (batch.promote > 0 && k % batch.promote == 0);
}

}  // namespace

// Calls copy(index among the outputs, index in the tiles, count) for each row of a tile.
template <typename Copy>
void ChainRunner::Tiling::for_each_row(std::size_t tile, const Copy& copy) const {
  const std::size_t top = tile % down() * kTileRows;
  const std::size_t col = tile / down() * kTileCols;
  for (std::size_t row = 0; row < std::min<std::size_t>(kTileRows, rows - top); ++row) {
    copy((top + row) * cols + col, tile * kTileSize + row * kTileCols,
         std::min<std::size_t>(kTileCols, cols - col));
  }
}

bool ChainRunner::can_promote(std::size_t interval) const {
  const Unit& unit = plan_.unit;
  return plan_.operands && !needs_positions() && !unit.c && !unit.acc.is_integer() &&
         holds_values_of(format_named("fp32"), unit.acc) &&
         interval % unit.k.value_or(unit.n_fma) == 0;
}

void ChainRunner::run(const ChainBatch& batch, std::span<Code> sums, const Tick& tick) {
  if (batch.promote > 0) return run_promoted(batch, sums, tick);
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
  const Tiling tiling(batch);
  sums_.resize(tiling.tiles() * kTileSize);
  if (needs_positions()) positions_.resize(tiling.tiles() * kTileSize);
  for (std::size_t tile = 0; tile < tiling.tiles(); ++tile) {
    std::fill_n(&sums_[tile * kTileSize], kTileSize, 0);
    tiling.for_each_row(tile, [&](std::size_t output, std::size_t at, std::size_t count) {
      std::copy_n(&sums[output], count, &sums_[at]);
      if (needs_positions()) std::copy_n(&batch.positions[output], count, &positions_[at]);
    });
    tiles_.open(&sums_[tile * kTileSize]);
  }
  run_panels(batch, tiling, tick);
  for (std::size_t tile = 0; tile < tiling.tiles(); ++tile) {
    tiles_.close(&sums_[tile * kTileSize]);
    tiling.for_each_row(tile, [&](std::size_t output, std::size_t at, std::size_t count) {
      std::copy_n(&sums_[at], count, &sums[output]);
    });
  }
}

void ChainRunner::run_promoted(const ChainBatch& batch, std::span<Code> sums, const Tick& tick) {
  const DefaultFloatEnvironment environment;
  const Tiling tiling(batch);
  totals_.assign(tiling.tiles() * kTileSize, 0);
  sums_.assign(tiling.tiles() * kTileSize, 0);  // which is +0 as a double too
  for (std::size_t tile = 0; tile < tiling.tiles(); ++tile) {
    tiling.for_each_row(tile, [&](std::size_t output, std::size_t at, std::size_t count) {
      std::transform(&sums[output], &sums[output] + count, &totals_[at], [](Code code) {
        return std::bit_cast<float>(static_cast<std::uint32_t>(code));
      });
    });
  }
  run_panels(batch, tiling, tick);
  for (std::size_t tile = 0; tile < tiling.tiles(); ++tile) {
    tiling.for_each_row(tile, [&](std::size_t output, std::size_t at, std::size_t count) {
      std::transform(&totals_[at], &totals_[at] + count, &sums[output],
                     [](float total) { return std::bit_cast<std::uint32_t>(total); });
    });
  }
}

void ChainRunner::run_panels(const ChainBatch& batch, const Tiling& tiling, const Tick& tick) {
  const Unit& unit = plan_.unit;
  const std::size_t panel_blocks = kPanelDepth / unit.n_fma;
  for (BlockSpan block = next_block(unit, batch.depth); block.count > 0;) {
    panel_.clear();
    do {
      panel_.push_back(block);
      block = next_block(unit, batch.depth, &block);
    } while (panel_.size() < panel_blocks && !ends_chain(batch, block.first));
    run_panel(batch, tiling, tick);
  }
}

void ChainRunner::run_panel(const ChainBatch& batch, const Tiling& tiling, const Tick& tick) {
  // B's strips are kept only if there is a second band to use them.
  const std::size_t kept = tiling.down() > kBandTiles ? tiling.across() : 1;
  while (b_strips_.size() < kept) b_strips_.emplace_back(plan_, scratch_, false);
  for (std::size_t top = 0; top < tiling.down(); top += kBandTiles) {
    const std::size_t band = std::min(kBandTiles, tiling.down() - top);
    while (a_strips_.size() < band) a_strips_.emplace_back(plan_, scratch_, true);
    for (std::size_t i = 0; i < band && !batch.paired; ++i) {
      a_strips_[i].assign(batch.a, (top + i) * kTileRows, kTileRows, panel_);
    }
    for (std::size_t j = 0; j < tiling.across(); ++j) {
      Strip& b = b_strips_[j % kept];
      if (top == 0) b.assign(batch.b, j * kTileCols, kTileCols, panel_);
      if (batch.paired) a_strips_.front().assign(batch.a, j * kTileCols, kTileCols, panel_);
      for (std::size_t i = 0; i < band; i += FloatJob::kMostAtOnce) {
        const auto a = std::span(a_strips_).subspan(i, std::min(FloatJob::kMostAtOnce, band - i));
        run_strips(batch, a, b, j * tiling.down() + top + i, tick);
      }
    }
  }
}

void ChainRunner::run_strips(const ChainBatch& batch, std::span<Strip> a, Strip& b,
                             std::size_t first_tile, const Tick& tick) {
  const std::size_t start = panel_.front().first;
  const std::size_t end = panel_.back().first + panel_.back().count;
  const bool promotes = batch.promote > 0 && ends_chain(batch, end);
  // The sums of whole chains are zero before and after, so the first tiles serve for all.
  Code* sums = &sums_[promotes && ends_chain(batch, start) ? 0 : first_tile * kTileSize];
  jobs_.clear();
  for (std::size_t i = 0; i < a.size(); ++i) {
    jobs_.push_back({a[i], b, panel_, batch.paired, sums + i * kTileSize,
                     needs_positions() ? &positions_[(first_tile + i) * kTileSize] : nullptr});
  }
  tiles_.run(jobs_);
  std::uint64_t outputs = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    outputs += jobs_[i].outputs();
    if (!promotes) continue;
    float_tier()->promote(reinterpret_cast<double*>(jobs_[i].sums),
                          &totals_[(first_tile + i) * kTileSize]);
  }
  if (tick) tick((end - start) * outputs);
}

}  // namespace mmalab
