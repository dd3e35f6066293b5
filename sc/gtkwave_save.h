// GTKWave's save file: which signals it shows, in which groups, and where the markers stand.
#pragma once

#include <cstdint>

#include "sc/probe.h"

namespace mmalab::sc {

struct WaveMarker {
  std::uint64_t time_ns = 0;
  std::string label;
};

// One group for each block. The text is for STEM.gtkw, with STEM.vcd beside it.
std::string gtkwave_save_text(const std::string& stem, const std::vector<Probe>& probes,
                              const std::vector<WaveMarker>& markers, std::uint64_t end_ns);

}  // namespace mmalab::sc
