#include "sc/waves.h"

#include "blocks/value.h"
#include "sc/gtkwave_save.h"
#include "sc/simulation.h"
#include "sc/testbench.h"
#include "sc/vcd_recorder.h"
#include "support/output_file.h"

namespace mmalab::sc {
namespace {

constexpr int kBlockNs = 10;

class WaveRun {
 public:
  explicit WaveRun(const Unit& unit)
      : unit_(unit), engine_(unit, [this](const Netlist& netlist) { return add_model(netlist); }) {}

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
    Model(WaveRun& run, Testbench& testbench) : run_(run), testbench_(testbench) {}
    Code evaluate(const BlockInputs& inputs) override { return run_.step(testbench_, inputs); }

   private:
    WaveRun& run_;
    Testbench& testbench_;
  };

  std::unique_ptr<BlockModel> add_model(const Netlist& netlist) {
    const std::string name = concat("testbench", testbenches_.size());
    testbenches_.push_back(std::make_unique<Testbench>(name.c_str(), netlist));
    return std::make_unique<Model>(*this, *testbenches_.back());
  }

  Code step(Testbench& testbench, const BlockInputs& inputs) {
    active_ = &testbench;
    testbench.drive(inputs);
    recorder_->record(kBlockNs);
    now_ns_ += kBlockNs;
    block_ = next_block(unit_, vector_->dot.a.size(), &block_);
    return testbench.d();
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
    for (const auto& testbench : testbenches_) {
      for (Probe& probe : testbench->datapath().probes()) {
        // Where c has its own format, the blocks after the first run on a datapath of their own.
        if (testbench != testbenches_.front()) probe.block.insert(0, "chained.");
        probes.push_back(std::move(probe));
      }
    }
    return probes;
  }

  const Unit& unit_;
  Simulation simulation_;
  Simulation::Scope scope_{simulation_};
  std::vector<std::unique_ptr<Testbench>> testbenches_;
  ChainEngine engine_;
  VcdRecorder* recorder_ = nullptr;
  const WaveVector* vector_ = nullptr;
  const Testbench* active_ = nullptr;
  BlockSpan block_;
  std::uint64_t now_ns_ = 0;
};

}  // namespace

std::filesystem::path write_waves(const std::filesystem::path& stem, const Unit& unit,
                                  std::span<const WaveVector> vectors) {
  if (vectors.empty() || vectors.size() > kMostWaveVectors) {
    throw Error("a waveform holds 1 to ", kMostWaveVectors, " vectors");
  }
  return WaveRun(unit).write(stem, vectors);
}

}  // namespace mmalab::sc
