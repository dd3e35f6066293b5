// The `fast` engine: one dot product in each SIMD lane, with the bits of `ref`.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/engine/engine.h"

namespace mmalab {

// Cheap to make. It is quickest on batches of dot products of one length.
std::unique_ptr<Engine> make_fast_engine(const Unit& unit);

// Why `fast` hands this unit to `ref`, as a phrase for the user; nothing if it is vectorised.
std::optional<std::string> fast_fallback_reason(const Unit& unit);

}  // namespace mmalab
