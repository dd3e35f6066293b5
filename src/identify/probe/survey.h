// For a design that fits: which other values of each knob would fit too?
#pragma once

#include "identify/probe/observations.h"
#include "identify/probe/space.h"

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

inline constexpr std::string_view kAbsentKnob = "absent";

// As a finding shows it; kAbsentKnob if the knob does not act in this unit.
std::string knob_value(const Unit& unit, const std::string& knob);

// Along a knob with ordered values the survey bisects, so a run is tested at its ends and a few
// places. For these knobs it then tries every value, since those that fit need not be a run.
enum class Sweep { kNone, kBlockLength, kAll };

// Looks among `observations`, smallest first, and then among `hunt` new vectors for each rival.
std::vector<KnobFinding> survey_knobs(const Unit& design, const Observations& observations,
                                      std::uint64_t hunt, std::uint64_t seed, Sweep sweep);

// Adds the finding for k after that for N, from the observations alone. A k that `is_given` is
// only noted.
void survey_instruction_depth(const Unit& design, const Observations& observations, bool is_given,
                              std::vector<KnobFinding>& findings);

}  // namespace mmalab
