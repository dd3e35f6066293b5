#include "sc/waves/waves.h"

#include <deque>

#include "model/blocks/value.h"
#include "sc/simulation.h"
#include "sc/tops/unit_bench.h"
#include "sc/waves/vcd_recorder.h"
#include "support/output_file.h"
#include "support/subprocess.h"

namespace mmalab::sc {
namespace {

constexpr int kBlockNs = 10;

struct WaveBench {
  UnitBench bench;
  std::unique_ptr<SecondModel> second;  // may be null

  WaveBench(const std::string& name, const Netlist& netlist) : bench(name.c_str(), netlist) {}

  Code d() const { return second ? second->d() : bench.outputs().d(); }
  Term<Wide> carried() const { return second ? second->carried() : bench.outputs().carried(); }

  std::vector<WaveSignal> signals() const {
    const std::vector<WaveSignal> own = wave_signals(bench.unit());
    std::vector<WaveSignal> all;
    for (std::size_t i = 0; i < own.size(); ++i) {
      all.push_back(own[i]);
      if (!second || (i + 1 < own.size() && own[i + 1].block == own[i].block)) continue;
      std::ranges::move(second->signals_beside(own[i].block), std::back_inserter(all));
    }
    return all;
  }
};

class WaveRun {
 public:
  WaveRun(const Unit& unit, const WaveOptions& options)
      : unit_(unit),
        options_(options),
        engine_(unit, [this](const Netlist& netlist) { return add_model(netlist); }) {}

  std::filesystem::path write(const std::filesystem::path& stem,
                              std::span<const WaveVector> vectors) {
    const std::vector<WaveSignal> signals = all_signals();
    VcdRecorder recorder(concat(stem.string(), ".", name_in(kWaveFormatNames, options_.format)),
                         signals, options_.format);
    recorder_ = &recorder;
    std::vector<WaveMarker> markers;
    for (const WaveVector& vector : vectors) {
      vector_ = &vector;
      block_ = next_block(unit_, vector.dot.a.size());
      engine_.run(vector.dot);
      markers.push_back({recorder.now_ns() - 1, concat("line ", vector.line)});
    }
    recorder.finish();
    std::filesystem::path save = stem.string() + ".gtkw";
    write_file(save, gtkwave_save_text(stem.filename().string(), signals, markers,
                                       recorder.now_ns(), options_.format));
    return save;
  }

 private:
  class Model : public BlockModel {
   public:
    Model(WaveRun& run, WaveBench& bench) : run_(run), bench_(bench) {}
    Code evaluate(const BlockInputs& inputs) override { return run_.step(bench_, inputs); }
    Term<Wide> carried() const override { return bench_.carried(); }

   private:
    WaveRun& run_;
    WaveBench& bench_;
  };

  std::unique_ptr<BlockModel> add_model(const Netlist& netlist) {
    WaveBench& added = benches_.emplace_back(concat("bench", benches_.size()), netlist);
    if (options_.make_second_model) added.second = options_.make_second_model(added.bench);
    return std::make_unique<Model>(*this, added);
  }

  Code step(WaveBench& bench, const BlockInputs& inputs) {
    active_ = &bench;
    bench.bench.drive(inputs);
    const int moments = bench.second ? bench.second->moments() : 1;
    for (int moment = 0; moment < moments; ++moment) {
      if (bench.second) bench.second->show_moment(moment);
      recorder_->record(moment + 1 < moments ? kBlockNs / 2 : kBlockNs);
    }
    block_ = next_block(unit_, vector_->dot.a.size(), &block_);
    return bench.d();
  }

  std::vector<WaveSignal> all_signals() const {
    const Format& format = unit_.acc;
    const auto is_last = [this] { return block_.first + block_.count == vector_->dot.a.size(); };
    std::vector<WaveSignal> signals{
        {"vector", -1, "line", Radix::kUnsigned, 64, [this] { return Wide(vector_->line); }},
        {"vector", -1, "block", Radix::kUnsigned, 32, [this] { return Wide(block_.index); }},
        flag_signal("vector", -1, "mismatch",
                    [=, this] { return is_last() && active_->d() != vector_->expected; }),
        {"vector", -1, "expected", Radix::kHex, format.bits(),
         [this] { return Wide(vector_->expected); }},
        {"vector", -1, "computed", Radix::kHex, format.bits(),
         [this] { return Wide(active_->d()); }},
        real_signal("vector", -1, "expected_value",
                    [&] { return to_double(format, vector_->expected); }),
        real_signal("vector", -1, "computed_value",
                    [&] { return to_double(format, active_->d()); }),
    };
    for (const WaveBench& bench : benches_) {
      for (WaveSignal& signal : bench.signals()) {
        // Where c has its own format, the blocks after the first run on a unit of their own.
        if (&bench != &benches_.front()) signal.block.insert(0, "chained.");
        signals.push_back(std::move(signal));
      }
    }
    return signals;
  }

  const Unit& unit_;
  const WaveOptions& options_;
  Simulation simulation_;
  Simulation::Scope scope_{simulation_};
  std::deque<WaveBench> benches_;
  ChainEngine engine_;
  VcdRecorder* recorder_ = nullptr;
  const WaveVector* vector_ = nullptr;
  const WaveBench* active_ = nullptr;
  BlockSpan block_;
};

}  // namespace

void require_wave_tools(WaveFormat format) {
  if (format == WaveFormat::kFst && !find_program(kFstConverter)) {
    throw Error("FST needs ", kFstConverter, ", which is not on PATH; it comes with gtkwave");
  }
}

std::filesystem::path record_waves(const std::filesystem::path& stem, const Unit& unit,
                                   std::span<const WaveVector> vectors,
                                   const WaveOptions& options) {
  if (vectors.empty() || vectors.size() > kMostWaveVectors) {
    throw Error("a waveform holds 1 to ", kMostWaveVectors, " vectors");
  }
  return WaveRun(unit, options).write(stem, vectors);
}

}  // namespace mmalab::sc
