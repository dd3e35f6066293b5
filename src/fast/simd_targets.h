// The instruction sets that `fast` can use on this machine.
#pragma once

#include <string>
#include <vector>

namespace mmalab {

// The best first, which is the one in use: avx512, avx2, neon or portable.
std::vector<std::string> simd_targets();

// While it lives, new engines and products use that target. For tests and benchmarks: no other
// thread may be using `fast` when it is made or destroyed.
class ScopedSimdTarget {
 public:
  explicit ScopedSimdTarget(const std::string& name);
  ~ScopedSimdTarget();
  ScopedSimdTarget(const ScopedSimdTarget&) = delete;
  ScopedSimdTarget& operator=(const ScopedSimdTarget&) = delete;
};

}  // namespace mmalab
