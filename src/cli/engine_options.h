// --engine.
#pragma once

#include "cli/command.h"
#include "model/engine/engine.h"

namespace mmalab {

using MakeEngine = std::unique_ptr<Engine> (*)(const Unit&);

Option add_engine_option(Command& command, std::string& name);
MakeEngine engine_named(const std::string& name);

}  // namespace mmalab
