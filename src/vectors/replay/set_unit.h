// From a vector set's header to the unit that runs it, and back.
#pragma once

#include <map>

#include "model/designs/select.h"
#include "vectors/files/set_header.h"

namespace mmalab {

// What the user asked for on top of the files. `arch` and `query.instr` replace the header's, the
// settings change its unit, and the formats only filter the sets.
struct UnitRequest {
  std::string arch;
  UnitQuery query;
};

class SetResolver {
 public:
  // Throws Error at once for an unknown design, format or knob in the request.
  explicit SetResolver(UnitRequest request);

  // Whether the set passes the request's filters.
  bool wants(const SetHeader& header);
  // Throws NoSuchUnit if the request leads to no unit for the set's formats, and Error, with the
  // header's place, for a fault of the header's own.
  NamedUnit unit_for(const SetHeader& header);
  // The design that unit_for() looks in.
  const Design& design_for(const SetHeader& header);

 private:
  NamedUnit resolve(const SetHeader& header);

  UnitRequest request_;
  std::map<std::string, Design> designs_;
};

// A header, without origin or notes, from which SetResolver gives this unit again.
SetHeader header_for(const NamedUnit& named, const Design& design);

// For a header written to `file`: a design file in or below that folder gets a relative path, so
// that the two can move together.
std::string arch_seen_from(const std::string& file, const std::string& arch);

// The UNIT options that select this unit, as words for a shell.
std::string unit_arguments(const NamedUnit& named, const Design& design);

}  // namespace mmalab
