// One kernel for each MFMA form. Which element is in which word is the host's business.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

#include "capture/forms.h"

namespace mmalab::capture {

#if defined(__gfx908__)
constexpr int kBuiltFor = 0x908;
#elif defined(__gfx90a__)
constexpr int kBuiltFor = 0x90a;
#elif defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__)
constexpr int kBuiltFor = 0x942;
#else
constexpr int kBuiltFor = 0;
#endif

constexpr int kWavefront = 64;

using Half4 = _Float16 __attribute__((ext_vector_type(4)));
using Short4 = short __attribute__((ext_vector_type(4)));
using Short2 = short __attribute__((ext_vector_type(2)));
using Float2 = float __attribute__((ext_vector_type(2)));
using Float4 = float __attribute__((ext_vector_type(4)));

__global__ void report_target(std::uint32_t* chip) {
  *chip = kBuiltFor;
}

// The builtins stand in for threadIdx and blockIdx, which need ROCm's device libraries.
template <typename Form>
__global__ void chain(const void* a, const void* b, Float4* acc, unsigned steps) {
  if constexpr (Form::kIsBuilt) {
    using Operand = typename Form::Operand;
    const std::size_t job = __builtin_amdgcn_workgroup_id_x();
    const unsigned lane = __builtin_amdgcn_workitem_id_x();
    Float4 d = acc[job * kWavefront + lane];
    for (unsigned step = 0; step < steps; ++step) {
      const std::size_t slot = (job * steps + step) * kWavefront + lane;
      d = Form::issue(static_cast<const Operand*>(a)[slot], static_cast<const Operand*>(b)[slot],
                      d);
    }
    acc[job * kWavefront + lane] = d;
  } else {
    __builtin_trap();
  }
}

#define MMALAB_DEFINE_FORM(id, chips, operand)                                            \
  struct id {                                                                             \
    using Operand = operand;                                                              \
    static constexpr bool kIsBuilt = chips.least <= kBuiltFor && kBuiltFor <= chips.most; \
    __device__ static Float4 issue(Operand a, Operand b, Float4 c) {                      \
      return __builtin_amdgcn_mfma_##id(a, b, c, 0, 0, 0);                                \
    }                                                                                     \
  };
MMALAB_MFMA_FORMS(MMALAB_DEFINE_FORM)

}  // namespace mmalab::capture
