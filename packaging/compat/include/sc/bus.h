// 0.1.0's signal type: all the lanes of a stage. New designs use sc/tops/mma_unit.h.
#pragma once

#include <algorithm>
#include <systemc>
#include <vector>

#include "formats/format.h"
#include "formats/term.h"
#include "sc/signals/signal.h"

namespace mmalab::sc {

// A trace file keeps addresses, and a vector's lanes can move. So a traced bus has a second copy of
// them, which stays in place and follows each assignment to the bus.
template <typename Lane>
class TracedLanes {
 public:
  TracedLanes() = default;
  TracedLanes(const TracedLanes& /*other*/) {}
  TracedLanes& operator=(const TracedLanes& /*other*/) {
    for (std::size_t i = 0; i < copy_.size(); ++i) {
      copy_[i] = i < lanes_->size() ? (*lanes_)[i] : Lane{};
    }
    return *this;
  }
  bool operator==(const TracedLanes& /*other*/) const { return true; }

  const std::vector<Lane>& follow(const std::vector<Lane>& lanes) const {
    lanes_ = &lanes;
    if (copy_.empty()) copy_ = lanes;
    return copy_;
  }

 private:
  mutable const std::vector<Lane>* lanes_ = nullptr;
  mutable std::vector<Lane> copy_;
};

inline void trace_lane(sc_core::sc_trace_file* file, const Code& code, const std::string& name) {
  sc_core::sc_trace(file, code, name);
}
template <typename Word>
void trace_lane(sc_core::sc_trace_file* file, const Term<Word>& term, const std::string& name) {
  sc_core::sc_trace(file, reinterpret_cast<const unsigned char&>(term.kind), name + ".kind", 2);
  sc_core::sc_trace(file, term.negative, name + ".negative");
  sc_core::sc_trace(file, term.has_exponent, name + ".has_exponent");
  sc_core::sc_trace(file, term.exponent, name + ".exponent");
  if constexpr (std::is_integral_v<Word>) {
    sc_core::sc_trace(file, term.significand, name + ".significand");
  }
}

template <typename Lane>
struct Bus {
  std::vector<Lane> lanes;
  TracedLanes<Lane> traced{};

  bool operator==(const Bus&) const = default;

  friend std::ostream& operator<<(std::ostream& stream, const Bus& bus) {
    return stream << bus.lanes.size() << " lanes";
  }
  // NAME.lane0 and so on, for the lanes that the bus has now.
  friend void sc_trace(sc_core::sc_trace_file* file, const Bus& bus, const std::string& name) {
    if constexpr (requires { trace_lane(file, bus.lanes.front(), name); }) {
      if (bus.lanes.empty()) {
        SC_REPORT_WARNING(kReportType,
                          (name + ": no lanes to trace; start the signal with idle_bus()").c_str());
      }
      int index = 0;
      for (const Lane& lane : bus.traced.follow(bus.lanes)) {
        trace_lane(file, lane, name + ".lane" + std::to_string(index++));
      }
    }
  }
};

using CodeBus = Bus<Code>;
template <typename Word>
using TermBus = Bus<Term<Word>>;

// A bus that was never written holds zeros. Any other of the wrong length is an error.
inline std::vector<Code> codes_on(const sc_core::sc_in<CodeBus>& port, std::size_t lanes,
                                  const std::string& role = "") {
  std::vector<Code> codes = port.read().lanes;
  if (!codes.empty() && codes.size() != lanes) {
    report_error(port, concat("the port", role.empty() ? "" : " of ", role, " takes ", lanes,
                              " lanes, but its signal has ", codes.size()));
  }
  codes.resize(lanes);
  return codes;
}

}  // namespace mmalab::sc
