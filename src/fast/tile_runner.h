// Takes one tile through the blocks of a pair of strips, each block on the fastest tier that is
// exact for it: the fp32 kernel, a program on doubles, the integer interpreter, or `ref`.
#pragma once

#include <bitset>

#include "fast/strip.h"
#include "fast/word_interpreter.h"

namespace mmalab {

// How many blocks of one output each tier has computed.
struct TierCounts {
  std::uint64_t float_kernel = 0;
  std::uint64_t ieee_kernel = 0;
  std::uint64_t doubles = 0;
  std::uint64_t words = 0;
  std::uint64_t ref = 0;

  bool operator==(const TierCounts&) const = default;
};

using Columns = std::bitset<kTileCols>;

struct TileJob {
  Strip& a;
  Strip& b;
  std::span<const BlockSpan> blocks;
  bool paired = false;                       // see DoubleTile
  Code* sums = nullptr;                      // kTileSize of them, as TileRunner::open() left them
  const std::uint64_t* positions = nullptr;  // of each output, if the unit rounds stochastically

  int rows() const { return paired ? 1 : a.lines(); }
  std::uint64_t outputs() const { return static_cast<std::uint64_t>(rows()) * b.lines(); }
  Columns columns() const { return ~Columns() >> (kTileCols - b.lines()); }
};

// It needs the default floating-point environment.
class TileRunner {
 public:
  explicit TileRunner(const UnitPlan& plan);

  // From codes of c to the form that sums have between strips, and from that to codes of d.
  // That form is a double's bits if the plan has operand rules, and a code otherwise.
  void open(Code* sums);
  void close(Code* sums);
  void run(const TileJob& job) { run({&job, 1}); }
  // Up to FloatJob::kMostAtOnce jobs, with one strip of B and the same blocks.
  void run(std::span<const TileJob> jobs);

  const TierCounts& counts() const { return counts_; }
  void count_on_ref(std::uint64_t blocks) { counts_.ref += blocks; }

 private:
  bool suits_float_kernel(const TileJob& job, int block) const;
  // The blocks from that one on.
  void run_on_doubles(const TileJob& job, int block);
  void run_program(const TileJob& job, int block, int first_row, int rows);
  bool try_programs(const TileJob& job, int first, int end, int first_row, int rows);
  void run_carefully(const TileJob& job, int block);
  void run_between_bounds(const TileJob& job, int block);
  DoubleTile double_tile(const TileJob& job, int block, int first_row, int rows);
  // The columns that are not wanted may get any value.
  void run_row_slowly(const TileJob& job, int block, int row, Columns wanted);
  void run_row_on_codes(const TileJob& job, int block, int row, Columns wanted, Code* sums);
  void run_row_on_ref(std::size_t stage, const RowInputs& row, Columns wanted, Code* sums);

  const UnitPlan& plan_;
  const DoubleCodec* codec_ = double_codec();
  RunDoubleSteps run_steps_ = double_steps();
  TierCounts counts_;

  AlignedVector<double> wires_;
  AlignedVector<double> random_doubles_;
  AlignedVector<std::uint64_t> random_words_;
  AlignedVector<Code> spread_a_;  // one row's a and scales, repeated for every column
  AlignedVector<std::int64_t> word_wires_;
  std::array<std::unique_ptr<BlockModel>, 2> ref_models_;
  BlockInputs ref_inputs_;
};

}  // namespace mmalab
