// Few vectors leave room for designs that differ from a fit in several knobs at once, which
// changing one knob at a time does not find.
#pragma once

#include "identify/probe/survey.h"
#include "model/designs/design.h"

namespace mmalab {

// The built-in units that have these formats and give every observed d.
std::vector<NamedUnit> builtins_that_fit(const RowFormats& formats, const Observations& observed,
                                         std::optional<int> k = {});

struct OtherFitSearch {
  Givens givens;
  std::uint64_t seed = 1;
  std::uint64_t most_work = 0;  // see Scoreboard
};

// Looks for other designs that give every d of `all`, climbing on its `sample`, and adds their
// values to the `findings` of `design` wherever they differ.
void open_knobs_of_other_fits(const Unit& design, const Observations& all,
                              const Observations& sample, const OtherFitSearch& search,
                              std::vector<KnobFinding>& findings);

}  // namespace mmalab
