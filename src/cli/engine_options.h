// --engine, and how an engine joins it.
#pragma once

#include "cli/command.h"
#include "engine/engine.h"

namespace mmalab {

using MakeEngine = std::unique_ptr<Engine> (*)(const Unit&);

// Declare one at namespace scope.
struct EngineRegistration {
  EngineRegistration(const char* name, MakeEngine make);
};

Option add_engine_option(Command& command, std::string& name);
MakeEngine engine_named(const std::string& name);

}  // namespace mmalab
