#include "fast/tile_runner.h"

#include <cfenv>
#include <cstring>

#include "model/engine/ref.h"

namespace mmalab {
namespace {

using TileValues = std::array<double, kTileSize>;

void clear_inexact_flag() {
  // Testing is several times cheaper than clearing.
  if (std::fetestexcept(FE_INEXACT) != 0) std::feclearexcept(FE_INEXACT);
}

}  // namespace

TileRunner::TileRunner(const UnitPlan& plan) : plan_(plan) {
  int wires = 1;
  for (const BlockPlan& block : plan.blocks) {
    for (const DoubleProgram& program : block.programs) wires = std::max(wires, program.wires);
  }
  wires_.resize(2 * kTileSize * wires);
  const int random_inputs = plan.blocks.front().netlist.random_inputs;
  random_doubles_.resize(random_inputs * kTileSize);
  random_words_.resize(random_inputs * kTileCols);
}

void TileRunner::open(Code* sums) {
  if (!plan_.operands) return;
  codec_->decode(plan_.unit.c_format(), false, sums, kTileSize, reinterpret_cast<double*>(sums));
}

void TileRunner::close(Code* sums) {
  if (!plan_.operands) return;
  const Encoder& encoder = plan_.blocks.front().netlist.encoder;
  codec_->encode(encoder.format, encoder.nan, reinterpret_cast<const double*>(sums), kTileSize,
                 sums);
}

void TileRunner::run(std::span<const TileJob> jobs) {
  const TileJob& first = jobs.front();
  const int blocks = static_cast<int>(first.blocks.size());
  std::array<FloatJob, FloatJob::kMostAtOnce> floats;
  if (suits_float_kernel(first, 0)) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      floats[i] = {&jobs[i].a.floats(), reinterpret_cast<double*>(jobs[i].sums)};
    }
    float_tier()->run_jobs(*plan_.float_kernel, std::span(floats).first(jobs.size()),
                           first.b.floats(), blocks);
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const TileJob& job = jobs[i];
    counts_.float_kernel += job.outputs() * floats[i].block;
    if (floats[i].block == blocks) continue;
    if (plan_.operands) {
      const std::size_t used = job.rows() * kTileCols;
      std::memcpy(wires_.data(), job.sums, used * sizeof(double));
      std::fill(wires_.data() + used, wires_.data() + kTileSize, 0);
      run_on_doubles(job, floats[i].block);
      std::memcpy(job.sums, wires_.data(), used * sizeof(double));
      continue;
    }
    for (int row = 0; row < job.rows(); ++row) {
      for (int block = 0; block < blocks; ++block) {
        run_row_on_codes(job, block, row, job.columns(), job.sums + row * kTileCols);
      }
    }
  }
}

bool TileRunner::suits_float_kernel(const TileJob& job, int block) const {
  // The kernel knows no format for c but the accumulator's.
  return plan_.float_kernel && !job.paired && block < std::ssize(job.blocks) &&
         !(plan_.unit.c && job.blocks[block].index == 0);
}

void TileRunner::run_on_doubles(const TileJob& job, int block) {
  const int blocks = static_cast<int>(job.blocks.size());
  if (plan_.ieee) {
    ieee_kernel()(*plan_.ieee, double_tile(job, 0, 0, job.rows()), blocks);
    counts_.ieee_kernel += job.outputs() * blocks;
    return;
  }
  // A sum that is too large for the fp32 kernel is most often so in the first block or two only.
  constexpr int kAttempts = 4;
  for (int attempt = 0; attempt < kAttempts && suits_float_kernel(job, block + 1); ++attempt) {
    run_carefully(job, block++);
    const int done = float_tier()->run(*plan_.float_kernel, job.a.floats(), job.b.floats(), block,
                                       blocks, wires_.data());
    counts_.float_kernel += job.outputs() * (done - block);
    block = done;
  }
  if (block == blocks || try_programs(job, block, blocks, 0, job.rows())) return;
  for (; block < blocks; ++block) run_carefully(job, block);
}

void TileRunner::run_program(const TileJob& job, int block, int first_row, int rows) {
  const std::size_t index = job.blocks[block].index;
  const BlockPlan& plan = plan_.block(index);
  for (int input = 0; input < plan.netlist.random_inputs; ++input) {
    for (int row = first_row; row < first_row + rows; ++row) {
      for (int at = row * kTileCols; at < row * kTileCols + job.b.lines(); ++at) {
        const std::uint64_t bits = random_input(plan_.unit, job.positions[at], index, input);
        random_doubles_[input * kTileSize + at] = static_cast<std::uint32_t>(bits);
      }
    }
  }
  const bool is_bounded = plan.programs.size() == 1 ||
                          job.a.doubles().largest_weight * job.b.doubles().largest_weight <=
                              plan.programs.front().product_limit;
  run_steps_(is_bounded ? plan.programs.front() : plan.programs.back(),
             double_tile(job, block, first_row, rows));
}

// Leaves the sums as they were unless every operation was exact.
bool TileRunner::try_programs(const TileJob& job, int first, int end, int first_row, int rows) {
  double* sums = wires_.data() + first_row * kTileCols;
  TileValues saved;
  std::copy_n(sums, rows * kTileCols, saved.begin());
  // Before the flag is cleared, since only the programs may raise it.
  job.a.doubles();
  job.b.doubles();
  clear_inexact_flag();
  for (int block = first; block < end; ++block) run_program(job, block, first_row, rows);
  if (std::fetestexcept(FE_INEXACT) == 0) {
    counts_.doubles += static_cast<std::uint64_t>(rows * job.b.lines()) * (end - first);
    return true;
  }
  std::copy_n(saved.begin(), rows * kTileCols, sums);
  return false;
}

// One block, and only the rows that need it go to the slower tiers.
void TileRunner::run_carefully(const TileJob& job, int block) {
  if (try_programs(job, block, block + 1, 0, job.rows())) return;
  if (plan_.block(job.blocks[block].index).is_monotone) return run_between_bounds(job, block);
  for (int row = 0; row < job.rows(); ++row) {
    if (job.rows() > 1 && try_programs(job, block, block + 1, row, 1)) continue;
    run_row_slowly(job, block, row, job.columns());
  }
}

// One block of a monotone program. Only outputs whose two bounds differ go to the slower tiers.
void TileRunner::run_between_bounds(const TileJob& job, int block) {
  const int count = job.rows() * kTileCols;
  TileValues c;
  std::copy_n(wires_.begin(), count, c.begin());
  const auto bound = [&](int direction) {
    std::fesetround(direction);
    run_program(job, block, 0, job.rows());
    TileValues d;
    std::copy_n(wires_.begin(), count, d.begin());
    std::copy_n(c.begin(), count, wires_.begin());
    return d;
  };
  const TileValues lower = bound(FE_DOWNWARD);
  const TileValues upper = bound(FE_UPWARD);  // its zeros have the right sign
  std::fesetround(FE_TONEAREST);

  for (int row = 0; row < job.rows(); ++row) {
    const int first = row * kTileCols;
    Columns undecided;
    for (int col = 0; col < job.b.lines(); ++col) {
      const double low = lower[first + col];
      const double high = upper[first + col];
      if (low != high && !(std::isnan(low) && std::isnan(high))) undecided[col] = true;
    }
    counts_.doubles += job.b.lines() - undecided.count();
    if (undecided.any()) run_row_slowly(job, block, row, undecided);
    for (int col = 0; col < kTileCols; ++col) {
      if (!undecided[col]) wires_[first + col] = upper[first + col];
    }
  }
}

void TileRunner::run_row_slowly(const TileJob& job, int block, int row, Columns wanted) {
  const Unit& unit = plan_.unit;
  const Format& c = job.blocks[block].index == 0 ? unit.c_format() : unit.acc;
  double* sums = wires_.data() + row * kTileCols;
  std::array<Code, kTileCols> codes{};
  codec_->encode(c, c.is_integer() ? 0 : c.default_nan(), sums, kTileCols, codes.data());
  run_row_on_codes(job, block, row, wanted, codes.data());
  codec_->decode(unit.acc, false, codes.data(), kTileCols, sums);
}

DoubleTile TileRunner::double_tile(const TileJob& job, int block, int first_row, int rows) {
  const auto operand = [&](Strip& strip, int line) {
    const DoubleStrip& doubles = strip.doubles();
    const std::size_t at = strip.lanes_at(block);
    return DoubleOperand{&doubles.values[at + line], &doubles.weights[at + line],
                         static_cast<std::ptrdiff_t>(strip.scales_at(block) - at)};
  };
  const int first = first_row * kTileCols;
  return {operand(job.a, first_row),
          operand(job.b, 0),
          rows,
          job.paired,
          wires_.data() + first,
          random_doubles_.empty() ? nullptr : &random_doubles_[first]};
}

void TileRunner::run_row_on_codes(const TileJob& job, int block, int row, Columns wanted,
                                  Code* sums) {
  const Code* a = job.a.codes().data() + job.a.lanes_at(block);
  const Code* scale_a = job.a.codes().data() + job.a.scales_at(block);
  if (!job.paired) {
    const int lanes = plan_.unit.n_fma;
    spread_a_.resize((lanes + plan_.scales_per_block) * kTileCols);
    for (int slot = 0; slot < lanes + plan_.scales_per_block; ++slot) {
      const Code* codes =
          slot < lanes ? a + slot * kTileRows : scale_a + (slot - lanes) * kTileRows;
      std::fill_n(&spread_a_[slot * kTileCols], kTileCols, codes[row]);
    }
    a = spread_a_.data();
    scale_a = a + lanes * kTileCols;
  }
  const Code* b = job.b.codes().data();
  const RowInputs inputs{{a, b + job.b.lanes_at(block), sums, scale_a, b + job.b.scales_at(block)},
                         random_words_.data(),
                         job.b.lines()};
  const std::size_t index = job.blocks[block].index;
  const BlockPlan& plan = plan_.block(index);
  for (int input = 0; input < plan.netlist.random_inputs; ++input) {
    for (int col = 0; col < inputs.cols; ++col) {
      random_words_[input * kTileCols + col] =
          random_input(plan_.unit, job.positions[row * kTileCols + col], index, input);
    }
  }
  if (plan.fits_words) {
    interpret_words(plan.netlist, inputs, word_wires_, sums);
    counts_.words += inputs.cols;
  } else {
    run_row_on_ref(&plan - plan_.blocks.data(), inputs, wanted, sums);
    counts_.ref += wanted.count();
  }
}

void TileRunner::run_row_on_ref(std::size_t stage, const RowInputs& row, Columns wanted,
                                Code* sums) {
  const Netlist& netlist = plan_.blocks[stage].netlist;
  if (!ref_models_[stage]) {
    ref_models_[stage] = make_ref_model(netlist);
    for (int port = 0; port < kPorts; ++port) {
      const Node* decoder = netlist.decoder_of(static_cast<Port>(port));
      ref_inputs_.ports[port].resize(decoder != nullptr ? decoder->lanes : 0);
    }
    ref_inputs_.random.resize(netlist.random_inputs);
  }
  for (int col = 0; col < row.cols; ++col) {
    if (!wanted[col]) continue;
    const auto take_column = [col](const Code* from, std::vector<Code>& to) {
      for (std::size_t lane = 0; lane < to.size(); ++lane) to[lane] = from[lane * kTileCols + col];
    };
    for (int port = 0; port < kPorts; ++port) take_column(row.ports[port], ref_inputs_.ports[port]);
    take_column(row.random, ref_inputs_.random);
    sums[col] = ref_models_[stage]->evaluate(ref_inputs_);
  }
}

}  // namespace mmalab
