// 0.1.0's thread_count() took the options of a product.
#pragma once

#include "gemm/gemm.h"
#include "support/workers.h"

namespace mmalab {

inline int thread_count(const GemmOptions& options) {
  return thread_count(options.threads);
}

}  // namespace mmalab
