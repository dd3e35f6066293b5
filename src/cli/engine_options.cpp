#include "cli/engine_options.h"

#include "fast/fast.h"
#include "model/engine/ref.h"
#include "rtl/verilator/engine.h"
#include "sc/engine.h"

namespace mmalab {
namespace {

using AnyEngine = std::unique_ptr<Engine>;

constexpr std::array<Named<MakeEngine>, 4> kEngines{{
    {"fast", make_fast_engine},
    {"ref", [](const Unit& unit) -> AnyEngine { return make_ref_engine(unit); }},
    {"rtl", [](const Unit& unit) -> AnyEngine { return rtl::make_rtl_engine(unit); }},
    {"sc", [](const Unit& unit) -> AnyEngine { return make_sc_engine(unit); }},
}};

}  // namespace

Option add_engine_option(Command& command, std::string& name) {
  return command.option("--engine", name, "Which model computes; all give the same bits")
      .choices(names_in(kEngines));
}

MakeEngine engine_named(const std::string& name) {
  return value_in(kEngines, name);
}

}  // namespace mmalab
