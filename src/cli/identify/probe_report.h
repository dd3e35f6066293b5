// What `probe` prints and writes.
#pragma once

#include "identify/probe/probe.h"

namespace mmalab {

struct ProbedUnit {
  ProbeResult result;
  bool is_live = false;  // a device, and not captures
  std::string place;     // of the captures' first set
  std::string instr;     // from that set's header
  std::string doubt;     // about the device, which may be why nothing fits
};

std::string probe_text(const ProbedUnit& probed);
std::string probe_json(std::span<const ProbedUnit> all);
// Every unit must fit.
std::string found_design_text(std::span<const ProbedUnit> all);
// The vectors that decided the knobs, or the counter-examples, as a .vec file.
std::string evidence_vectors(const ProbedUnit& probed);

}  // namespace mmalab
