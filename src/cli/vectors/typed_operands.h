// The operands of `explain`, as typed on the command line.
#pragma once

#include "cli/command.h"
#include "model/engine/engine.h"

namespace mmalab {

struct TypedOperands {
  std::string a;
  std::string b;
  std::string c;
  std::string scale_a;
  std::string scale_b;
  std::uint64_t position = 0;
  bool hex = false;

  // Returns the options that it added.
  std::vector<Option> add_to(Command& command);

  // The operands in the unit's formats. What the user should know of how they were read is added
  // to `notes`, unless it is there already.
  Dot read(const Unit& unit, std::vector<std::string>& notes) const;
};

}  // namespace mmalab
