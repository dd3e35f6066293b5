#include "cli/engine_options.h"

#include "engine/ref.h"

namespace mmalab {
namespace {

std::vector<Named<MakeEngine>>& registered_engines() {
  static std::vector<Named<MakeEngine>> engines;
  return engines;
}

const EngineRegistration kRefEngine{
    "ref", [](const Unit& unit) -> std::unique_ptr<Engine> { return make_ref_engine(unit); }};

}  // namespace

EngineRegistration::EngineRegistration(const char* name, MakeEngine make) {
  registered_engines().push_back({name, make});
}

Option add_engine_option(Command& command, std::string& name) {
  std::vector<std::string> names = names_in(registered_engines());
  std::sort(names.begin(), names.end());
  return command.option("--engine", name, "Which model computes; all give the same bits")
      .choices(names);
}

MakeEngine engine_named(const std::string& name) {
  return value_in(registered_engines(), name);
}

}  // namespace mmalab
