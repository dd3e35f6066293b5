#include "fast/fast.h"

#include "engine/ref.h"

namespace mmalab {

std::unique_ptr<Engine> make_fast_engine(const Unit& unit) {
  return make_ref_engine(unit);
}

std::optional<std::string> fast_fallback_reason(const Unit& /*unit*/) {
  return "no unit is vectorised yet";
}

}  // namespace mmalab
