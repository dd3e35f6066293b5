#include "sc/waves.h"

#include <deque>

#include "model/blocks/value.h"
#include "sc/gtkwave_save.h"
#include "sc/simulation.h"
#include "sc/testbench.h"
#include "sc/vcd_recorder.h"
#include "support/output_file.h"

namespace mmalab::sc {
namespace {

constexpr int kBlockNs = 10;

struct WaveBench {
  std::unique_ptr<Testbench> testbench;
  std::unique_ptr<Companion> companion;  // may be null

  Code d() const { return companion ? companion->d() : testbench->d(); }
  std::vector<Probe> probes() const {
    return companion ? companion->probes() : testbench->datapath().probes();
  }
};

class WaveRun {
 public:
  WaveRun(const Unit& unit, const CompanionFactory& make_companion)
      : unit_(unit),
        make_companion_(make_companion),
        engine_(unit, [this](const Netlist& netlist) { return add_model(netlist); }) {}

  std::filesystem::path write(const std::filesystem::path& stem,
                              std::span<const WaveVector> vectors) {
    const std::filesystem::path vcd = stem.string() + ".vcd";
    std::filesystem::path save = stem.string() + ".gtkw";
    const std::vector<Probe> probes = all_probes();
    VcdRecorder recorder(vcd, probes);
    recorder_ = &recorder;
    std::vector<WaveMarker> markers;
    for (const WaveVector& vector : vectors) {
      vector_ = &vector;
      block_ = next_block(unit_, vector.dot.a.size());
      engine_.run(vector.dot);
      markers.push_back({now_ns_ - kBlockNs / 10, concat("line ", vector.line)});
    }
    recorder.finish();
    write_file(save, gtkwave_save_text(stem.filename().string(), probes, markers, now_ns_));
    return save;
  }

 private:
  class Model : public BlockModel {
   public:
    Model(WaveRun& run, const WaveBench& bench) : run_(run), bench_(bench) {}
    Code evaluate(const BlockInputs& inputs) override { return run_.step(bench_, inputs); }

   private:
    WaveRun& run_;
    const WaveBench& bench_;
  };

  std::unique_ptr<BlockModel> add_model(const Netlist& netlist) {
    const std::string name = concat("testbench", benches_.size());
    WaveBench& bench = benches_.emplace_back();
    bench.testbench = std::make_unique<Testbench>(name.c_str(), netlist);
    if (make_companion_) bench.companion = make_companion_(bench.testbench->datapath());
    return std::make_unique<Model>(*this, bench);
  }

  Code step(const WaveBench& bench, const BlockInputs& inputs) {
    active_ = &bench;
    bench.testbench->drive(inputs);
    if (bench.companion) bench.companion->drive(inputs);
    recorder_->record(kBlockNs);
    now_ns_ += kBlockNs;
    block_ = next_block(unit_, vector_->dot.a.size(), &block_);
    return bench.d();
  }

  std::vector<Probe> all_probes() const {
    const Format& format = unit_.acc;
    const auto is_last = [this] { return block_.first + block_.count == vector_->dot.a.size(); };
    std::vector<Probe> probes{
        {"vector", -1, "line", Radix::kUnsigned, 64, [this] { return Wide(vector_->line); }},
        {"vector", -1, "block", Radix::kUnsigned, 32, [this] { return Wide(block_.index); }},
        flag_probe("vector", -1, "mismatch",
                   [=, this] { return is_last() && active_->d() != vector_->expected; }),
        {"vector", -1, "expected", Radix::kHex, format.bits(),
         [this] { return Wide(vector_->expected); }},
        {"vector", -1, "computed", Radix::kHex, format.bits(),
         [this] { return Wide(active_->d()); }},
        real_probe("vector", -1, "expected_value",
                   [&] { return to_double(format, vector_->expected); }),
        real_probe("vector", -1, "computed_value", [&] { return to_double(format, active_->d()); }),
    };
    for (const WaveBench& bench : benches_) {
      for (Probe& probe : bench.probes()) {
        // Where c has its own format, the blocks after the first run on a datapath of their own.
        if (&bench != &benches_.front()) probe.block.insert(0, "chained.");
        probes.push_back(std::move(probe));
      }
    }
    return probes;
  }

  const Unit& unit_;
  const CompanionFactory& make_companion_;
  Simulation simulation_;
  Simulation::Scope scope_{simulation_};
  std::deque<WaveBench> benches_;
  ChainEngine engine_;
  VcdRecorder* recorder_ = nullptr;
  const WaveVector* vector_ = nullptr;
  const WaveBench* active_ = nullptr;
  BlockSpan block_;
  std::uint64_t now_ns_ = 0;
};

}  // namespace

std::filesystem::path write_waves(const std::filesystem::path& stem, const Unit& unit,
                                  std::span<const WaveVector> vectors,
                                  const CompanionFactory& make_companion) {
  if (vectors.empty() || vectors.size() > kMostWaveVectors) {
    throw Error("a waveform holds 1 to ", kMostWaveVectors, " vectors");
  }
  return WaveRun(unit, make_companion).write(stem, vectors);
}

}  // namespace mmalab::sc
