// Dense random tiles. Unlike the vectors, they fill every row and column of an instruction at once.
#include "capture/batch.h"
#include "capture/campaign/bell_values.h"
#include "capture/campaign/known_units.h"
#include "capture/campaign/row_file.h"
#include "capture/campaign/step.h"
#include "model/engine/ref.h"

namespace mmalab::capture {
namespace {

constexpr int kSide = 16;
constexpr std::uint64_t kTilesPerPiece = 128;

struct Tile {
  std::vector<std::vector<Code>> rows;
  std::vector<std::vector<Code>> columns;
  std::vector<Code> c;
};

struct TilesPiece {
  std::uint64_t mismatches = 0;
  std::string mismatch_rows;
};

// K is 16, or the instruction's depth where that is more.
int tile_depth(const Instruction& instruction) {
  return std::max(kSide, instruction.k);
}

Tile draw_tile(const Instruction& instruction, std::uint64_t seed, std::uint64_t index) {
  RandomStream random(seed, index);
  Tile tile;
  for (int i = 0; i < kSide; ++i) {
    tile.rows.push_back(draw_bells(instruction.formats.a, tile_depth(instruction), random));
    tile.columns.push_back(draw_bells(instruction.formats.b, tile_depth(instruction), random));
  }
  tile.c = draw_bells(instruction.formats.c, kSide * kSide, random);
  return tile;
}

// A tile is 16 / n jobs side by side. With wgmma, successive tiles go to successive warps.
struct TilePlace {
  std::size_t job;
  int row;
  int column;
};

TilePlace tile_place(const Instruction& instruction, std::size_t tile, int row, int column) {
  return {tile * (kSide / instruction.n) + column / instruction.n,
          static_cast<int>(tile * kSide % instruction.m) + row, column % instruction.n};
}

Batch packed_tiles(const Instruction& instruction, const std::vector<Tile>& tiles) {
  Batch batch(instruction, tiles.size() * (kSide / instruction.n),
              tile_depth(instruction) / instruction.k);
  for (std::size_t t = 0; t < tiles.size(); ++t) {
    for (int i = 0; i < kSide * kSide; ++i) {
      const auto [job, row, column] = tile_place(instruction, t, i / kSide, i % kSide);
      if (column == 0) batch.set_row(job, row, tiles[t].rows[i / kSide], {});
      if (i < kSide) batch.set_column(job, column, tiles[t].columns[i], {});
      batch.set_c(job, row, column, tiles[t].c[i]);
    }
  }
  return batch;
}

TilesPiece compare_tiles(Backend& device, const Instruction& instruction, const Unit& model,
                         std::uint64_t seed, std::uint64_t first, std::uint64_t count) {
  std::vector<Tile> tiles;
  for (std::uint64_t t = 0; t < count; ++t)
    tiles.push_back(draw_tile(instruction, seed, first + t));
  Batch batch = packed_tiles(instruction, tiles);
  batch.run(device);

  const auto engine = make_ref_engine(model);
  TilesPiece piece;
  Dot dot;
  for (std::size_t t = 0; t < count; ++t) {
    for (int i = 0; i < kSide * kSide; ++i) {
      dot.a = tiles[t].rows[i / kSide];
      dot.b = tiles[t].columns[i % kSide];
      dot.c = tiles[t].c[i];
      const auto [job, row, column] = tile_place(instruction, t, i / kSide, i % kSide);
      const Code d = batch.d(job, row, column);
      const Code expected = engine->run(dot);
      if (d == expected) continue;
      ++piece.mismatches;
      piece.mismatch_rows +=
          remarked_row(instruction.formats, dot, d,
                       concat("the model gives ", to_hex(expected, model.acc.bits()), "; tile ",
                              first + t, " (", i / kSide, ", ", i % kSide, ")"));
    }
  }
  return piece;
}

}  // namespace

StepResult run_tiles(Backend& device, const Instruction& instruction, const StepOptions& options) {
  const auto known = known_unit(arch_of(device.info().chip), instruction);
  if (!known || instruction.m < kSide || instruction.formats.scale ||
      instruction.formats.d.is_integer()) {
    throw Error("tiles need a modelled floating-point instruction with 16 rows or more and no ",
                "scales, which ", instruction.spelling, " is not");
  }
  const Unit& model = *known;
  RowFile mismatches(options.folder / (instruction.id + ".tiles.mismatches.vec"),
                     result_header(device.info(), instruction));
  StepResult result{true};
  const std::uint64_t tiles = in_rounds(
      options, kTilesPerPiece,
      [&](std::uint64_t first, std::uint64_t count) {
        return compare_tiles(device, instruction, model, options.seed, first, count);
      },
      [&](const TilesPiece& piece) {
        result.mismatches += piece.mismatches;
        mismatches.write(piece.mismatch_rows);
      });
  mismatches.commit();
  result.results = tiles * kSide * kSide;
  result.remarks.push_back(concat(tiles, " tiles of 16 x 16 with K = ", tile_depth(instruction)));
  if (tiles < options.count) {
    result.remarks.push_back(concat("out of time: ", options.count, " tiles were asked for"));
  }
  return result;
}

}  // namespace mmalab::capture
