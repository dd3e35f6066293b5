// GTKWave's save file: which signals it shows, in which groups, and where the markers stand.
#pragma once

#include <cstdint>

#include "sc/waves/wave_signal.h"

namespace mmalab::sc {

// GTKWave has one named marker for each letter.
inline constexpr int kMostWaveVectors = 26;

struct WaveMarker {
  std::uint64_t time_ns = 0;
  std::string label;
};

// One group for each block. The text is for STEM.gtkw, with STEM.vcd or STEM.fst beside it.
std::string gtkwave_save_text(const std::string& stem, const std::vector<WaveSignal>& signals,
                              const std::vector<WaveMarker>& markers, std::uint64_t end_ns,
                              WaveFormat format = WaveFormat::kVcd);

}  // namespace mmalab::sc
