// What travels between the SystemC modules: one signal holds all the lanes of a stage.
#pragma once

#include <systemc>
#include <vector>

#include "model/formats/format.h"
#include "model/formats/term.h"

namespace mmalab::sc {

template <typename Lane>
struct Bus {
  std::vector<Lane> lanes;

  bool operator==(const Bus&) const = default;

  // sc_signal needs both to exist. Waveforms take a bus apart through probes instead.
  friend std::ostream& operator<<(std::ostream& stream, const Bus& bus) {
    return stream << bus.lanes.size() << " lanes";
  }
  friend void sc_trace(sc_core::sc_trace_file* /*file*/, const Bus& /*bus*/,
                       const std::string& /*name*/) {}
};

using CodeBus = Bus<Code>;
template <typename Word>
using TermBus = Bus<Term<Word>>;

}  // namespace mmalab::sc
