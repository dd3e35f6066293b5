// Waveforms of chosen vectors, simulated on the SystemC model.
#pragma once

#include <filesystem>

#include "model/engine/chain.h"
#include "sc/probe.h"

namespace mmalab::sc {

// GTKWave has one named marker for each letter.
inline constexpr int kMostWaveVectors = 26;

struct WaveVector {
  Dot dot;
  Code expected = 0;
  std::uint64_t line = 0;
};

class Datapath;

// A second model of a datapath's netlist, in the same kernel. Its d is the one that counts.
class Companion {
 public:
  virtual ~Companion() = default;

  virtual void drive(const BlockInputs& inputs) = 0;
  virtual Code d() const = 0;
  // Its own, among the datapath's.
  virtual std::vector<Probe> probes() const = 0;
};
using CompanionFactory = std::function<std::unique_ptr<Companion>(const Datapath&)>;

// Writes STEM.vcd, with every signal of every block, and STEM.gtkw, whose path it returns. Each
// block of each vector takes 10 ns, and a marker stands on each vector's last block.
std::filesystem::path write_waves(const std::filesystem::path& stem, const Unit& unit,
                                  std::span<const WaveVector> vectors,
                                  const CompanionFactory& make_companion = nullptr);

}  // namespace mmalab::sc
