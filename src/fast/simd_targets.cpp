#include "fast/simd_targets.h"

#include <array>

#include "fast/highway_targets.h"
#include "hwy/targets.h"
#include "support/names.h"

namespace mmalab {
namespace {

std::vector<Named<std::int64_t>> available_targets() {
  constexpr std::array<Named<std::int64_t>, 5> kKnown{{{"avx512", HWY_AVX3},
                                                       {"avx2", HWY_AVX2},
                                                       {"neon", MMALAB_NEON_TARGETS},
                                                       {"portable", HWY_EMU128},
                                                       {"portable", HWY_SCALAR}}};
  const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  std::vector<Named<std::int64_t>> targets;
  for (const auto& target : kKnown) {
    if ((target.value & usable) != 0) targets.push_back({target.name, target.value & usable});
  }
  return targets;
}

}  // namespace

std::vector<std::string> simd_targets() {
  return names_in(available_targets());
}

ScopedSimdTarget::ScopedSimdTarget(const std::string& name) {
  hwy::SetSupportedTargetsForTest(value_in(available_targets(), name));
}

ScopedSimdTarget::~ScopedSimdTarget() {
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace mmalab
