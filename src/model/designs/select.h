// Picks one unit of a design, and changes its knobs.
#pragma once

#include "model/designs/design.h"
#include "model/netlist/knobs.h"

namespace mmalab {

// An empty field leaves the choice to the design, whose first fitting unit wins.
struct UnitQuery {
  std::string instr;  // a name from the design, or a vendor's spelling
  std::string a;
  std::string b;
  std::string acc;
  std::string scale;  // FORMAT/LANES or "none"
  std::vector<Setting> settings;
  bool sparse = false;  // the instruction's 2:4-sparse form, which a spelling may ask for too

  // Reads FMT or FMT,FMT.
  void set_inputs(std::string_view text);
};

// The design exists, but has no unit for the instruction and the formats asked for.
class NoSuchUnit : public Error {
 public:
  using Error::Error;
};

// The unit as the design has it, with what a vendor's spelling adds, but without the settings.
NamedUnit find_unit(const Design& design, const UnitQuery& query);

// The unit with its knobs changed, which takes its evidence away unless they only describe the
// operation (k, seed, saturate). Throws Error unless the result can be built.
NamedUnit changed_unit(NamedUnit named, std::span<const Setting> settings, const Design& design);

NamedUnit select_unit(const Design& design, const UnitQuery& query);

}  // namespace mmalab
