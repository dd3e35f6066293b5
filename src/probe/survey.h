// For a design that fits: which other values of each knob would fit too?
#pragma once

#include "probe/observations.h"
#include "probe/space.h"

namespace mmalab {

// The design with one knob changed, and a vector on which the two differ.
struct Rival {
  std::string value;
  Unit unit;
  Dot dot;
  std::optional<Observation> observed;  // of `dot`; nothing if the unit was not asked
};

struct KnobFinding {
  std::string knob;
  std::string value;
  std::vector<Rival> rivals;  // the nearest values that some vector tells from the design's
  // The values, or runs such as "25 to 128", that no vector was found to tell from it.
  std::vector<std::string> alike;
};

// Looks among `observations`, smallest first, and then among `hunt` new vectors for each rival.
// Along a knob with ordered values it bisects, so a run is tested at its ends and a few places.
std::vector<KnobFinding> survey_knobs(const Unit& design, const Observations& observations,
                                      std::uint64_t hunt, std::uint64_t seed);

}  // namespace mmalab
