// Waveforms of chosen vectors, simulated on the SystemC model.
#pragma once

#include <filesystem>

#include "engine/chain.h"

namespace mmalab::sc {

// GTKWave has one named marker for each letter.
inline constexpr int kMostWaveVectors = 26;

struct WaveVector {
  Dot dot;
  Code expected = 0;
  std::uint64_t line = 0;
};

// Writes STEM.vcd, with every signal of every block, and STEM.gtkw, whose path it returns. Each
// block of each vector takes 10 ns, and a marker stands on each vector's last block.
std::filesystem::path write_waves(const std::filesystem::path& stem, const Unit& unit,
                                  std::span<const WaveVector> vectors);

}  // namespace mmalab::sc
