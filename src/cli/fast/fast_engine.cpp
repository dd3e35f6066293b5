#include "cli/engine_options.h"
#include "fast/fast.h"

namespace mmalab {
namespace {

const EngineRegistration kFastEngine{"fast", make_fast_engine};

}  // namespace
}  // namespace mmalab
