#pragma once

#include <functional>

#include "vectors/files/vector_source.h"

namespace mmalab {

// Runs the rest of the source's current set through `engine`, a bounded batch at a time, and hands
// each row and its computed d to `visit`, in order.
void evaluate_set(VectorSource& source, const RowFormats& formats, Engine& engine,
                  const std::function<void(const Row&, Code d)>& visit);

}  // namespace mmalab
