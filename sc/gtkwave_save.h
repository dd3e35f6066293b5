// GTKWave's save file: which signals it shows, in which groups, and where the markers stand.
#pragma once

#include <cstdint>

#include "sc/probe.h"

namespace mmalab::sc {

struct WaveMarker {
  std::uint64_t time_ns = 0;
  std::string label;
};

// One group for each block. A group shows the signals that tell its story; the rest of each lane
// is in a closed group inside it. `vcd_file` lies beside the save file.
std::string gtkwave_save_text(const std::string& vcd_file, const std::vector<Probe>& probes,
                              const std::vector<WaveMarker>& markers, std::uint64_t end_ns);

}  // namespace mmalab::sc
