// One kernel for each PTX form. They only move words and issue the instruction: which element is
// in which word is the host's business (../layout.h).
#pragma once

#include <cstdint>

#include "capture/device.h"
#include "capture/forms.h"

namespace mmalab::capture {

// wgmma and the narrow forms exist only in the "a" targets, so plain sm_90 and sm_120 count as the
// last chip without them.
#if !defined(__CUDA_ARCH__)
constexpr int kBuiltFor = 0;
#elif __CUDA_ARCH__ == 900 && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
constexpr int kBuiltFor = 89;
#elif __CUDA_ARCH__ >= 1200 && !defined(__CUDA_ARCH_FEAT_SM120_ALL) && \
    !defined(__CUDA_ARCH_FEAT_SM121_ALL)
constexpr int kBuiltFor = 100;
#else
constexpr int kBuiltFor = __CUDA_ARCH__ / 10;
#endif

#ifdef __CUDA_ARCH__
constexpr int kChip = __CUDA_ARCH__ / 10;
#else
constexpr int kChip = 0;
#endif

#ifndef MMALAB_CUDA_RELEASE
#define MMALAB_CUDA_RELEASE (100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__)
#endif

__global__ void report_target(int* chip) {
  *chip = kBuiltFor;
}

// Backend addresses of the arrays of Registers, and the words that a thread has in each.
struct KernelArguments {
  const std::uint32_t* a;
  const std::uint32_t* b;
  const std::uint32_t* scales;
  std::uint32_t* acc;
  unsigned steps;
  int a_words;
  int b_words;
  int acc_words;
};

// The most that any form takes. Words beyond a form's own are 0.
struct Operands {
  std::uint32_t a[16];
  std::uint32_t b[8];
  std::uint32_t scales[2];
  std::uint64_t descriptor;
};

template <int kMost>
__device__ void load_words(std::uint32_t (&to)[kMost], const std::uint32_t* from, std::size_t slot,
                           int count) {
#pragma unroll
  for (int i = 0; i < kMost; ++i) to[i] = i < count ? from[slot * count + i] : 0;
}

// Puts one instruction's B into shared memory, and returns its descriptor.
template <int kWords>
__device__ std::uint64_t share_b(const std::uint32_t* words) {
  __shared__ __align__(128) std::uint32_t tile[kWords];
  __syncthreads();  // every warp has waited for the last instruction that read the tile
  if (threadIdx.x < kWords) tile[threadIdx.x] = words[threadIdx.x];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  return kDescriptor | (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4;
}

template <typename Form>
__global__ void chain(KernelArguments arguments) {
  if constexpr (Form::kIsBuilt) {
    const std::size_t acc_slot = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    std::uint32_t d[8];
    load_words(d, arguments.acc, acc_slot, arguments.acc_words);
#pragma unroll 1
    for (unsigned step = 0; step < arguments.steps; ++step) {
      const std::size_t issue = std::size_t{blockIdx.x} * arguments.steps + step;
      const std::size_t slot = issue * blockDim.x + threadIdx.x;
      Operands in{};
      load_words(in.a, arguments.a, slot, arguments.a_words);
      load_words(in.scales, arguments.scales, slot, arguments.scales == nullptr ? 0 : 2);
      if constexpr (Form::kSharesB) {
        constexpr int kWords = Form::kIsSparse ? 2 * kSharedWords : kSharedWords;
        in.descriptor = share_b<kWords>(arguments.b + issue * kWords);
      } else {
        load_words(in.b, arguments.b, slot, arguments.b_words);
      }
      Form::issue(d, in);
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (i < arguments.acc_words) arguments.acc[acc_slot * arguments.acc_words + i] = d[i];
    }
  } else {
    __trap();
  }
}

// clang-format off

// %0-%3 are D, %4-%7 A, %8-%9 B, %10-%11 the scales and %12 the descriptor. A sparse form has
// two more of B in %13-%14, and its metadata in %15.
#define MMALAB_D4_A4_B2(op) op " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
#define MMALAB_D2_A4_B2(op) op " {%0,%1}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1};"
#define MMALAB_D4_A2_B1(op) op " {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};"
#define MMALAB_D2_A2_B1(op) op " {%0,%1}, {%4,%5}, {%8}, {%0,%1};"
#define MMALAB_D2_A1_B1(op) op " {%0,%1}, {%4}, {%8}, {%0,%1};"
#define MMALAB_SCALED(op) \
  op " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}, {%10}, {0,0}, {%11}, {0,0};"
#define MMALAB_SPARSE_D4(op) \
  op " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9,%13,%14}, {%0,%1,%2,%3}, %15, 0;"
#define MMALAB_SPARSE_D2(op) op " {%0,%1}, {%4,%5,%6,%7}, {%8,%9,%13,%14}, {%0,%1}, %15, 0;"

// In fp64, %0-%3 are D, %4-%11 A and %12-%15 B.
#define MMALAB_DOUBLES(op) op " {%0,%1}, {%4}, {%12}, {%0,%1};"
#define MMALAB_DOUBLES_K4(op) op " {%0,%1,%2,%3}, {%4,%5}, {%12}, {%0,%1,%2,%3};"
#define MMALAB_DOUBLES_K8(op) op " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%12,%13}, {%0,%1,%2,%3};"
#define MMALAB_DOUBLES_K16(op) \
  op " {%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, {%0,%1,%2,%3};"

// One statement, since the compiler does not know that D arrives only at the wait. The first
// immediate adds C, the next two leave the signs of A and B alone, and the last is "K-major".
#define MMALAB_GROUP(op, d, immediates) \
  "wgmma.fence.sync.aligned;\n" \
  op " " d ", {%4,%5,%6,%7}, %12, " immediates ";\n" \
  "wgmma.commit_group.sync.aligned;\n" \
  "wgmma.wait_group.sync.aligned 0;"
#define MMALAB_GROUP_D4_K_MAJOR(op) MMALAB_GROUP(op, "{%0,%1,%2,%3}", "1, 1, 1, 0")
#define MMALAB_GROUP_D2_K_MAJOR(op) MMALAB_GROUP(op, "{%0,%1}", "1, 1, 1, 0")
#define MMALAB_GROUP_D4(op) MMALAB_GROUP(op, "{%0,%1,%2,%3}", "1, 1, 1")
#define MMALAB_GROUP_D2(op) MMALAB_GROUP(op, "{%0,%1}", "1, 1, 1")
#define MMALAB_GROUP_INTEGER(op) MMALAB_GROUP(op, "{%0,%1,%2,%3}", "1")
#define MMALAB_SPARSE_GROUP_D4_K_MAJOR(op) MMALAB_GROUP(op, "{%0,%1,%2,%3}", "%15, 0, 1, 1, 1, 0")
#define MMALAB_SPARSE_GROUP_D2_K_MAJOR(op) MMALAB_GROUP(op, "{%0,%1}", "%15, 0, 1, 1, 1, 0")
#define MMALAB_SPARSE_GROUP_D4(op) MMALAB_GROUP(op, "{%0,%1,%2,%3}", "%15, 0, 1, 1, 1")

#define MMALAB_INPUTS \
  "r"(in.a[0]), "r"(in.a[1]), "r"(in.a[2]), "r"(in.a[3]), "r"(in.b[0]), "r"(in.b[1]), \
  "r"(in.scales[0]), "r"(in.scales[1]), "l"(in.descriptor), "r"(in.b[2]), "r"(in.b[3]), \
  "r"(kSparseMetadata)
#define MMALAB_DOUBLE(words, i) __hiloint2double(words[2 * i + 1], words[2 * i])
#define MMALAB_FOUR_DOUBLES(words, i) \
  "d"(MMALAB_DOUBLE(words, (i))), "d"(MMALAB_DOUBLE(words, (i + 1))), \
  "d"(MMALAB_DOUBLE(words, (i + 2))), "d"(MMALAB_DOUBLE(words, (i + 3)))

// The casts move bits and convert nothing, so NaN payloads and subnormals arrive as they are.
#define MMALAB_ISSUE_s32(text) \
  asm volatile(text : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : MMALAB_INPUTS : "memory");
#define MMALAB_ISSUE_f16(text) MMALAB_ISSUE_s32(text)
#define MMALAB_ISSUE_f32(text) \
  float f[4]; \
  for (int i = 0; i < 4; ++i) f[i] = __uint_as_float(d[i]); \
  asm volatile(text : "+f"(f[0]), "+f"(f[1]), "+f"(f[2]), "+f"(f[3]) : MMALAB_INPUTS : "memory"); \
  for (int i = 0; i < 4; ++i) d[i] = __float_as_uint(f[i]);
#define MMALAB_ISSUE_f64(text) \
  double f[4]; \
  for (int i = 0; i < 4; ++i) f[i] = MMALAB_DOUBLE(d, i); \
  asm volatile(text : "+d"(f[0]), "+d"(f[1]), "+d"(f[2]), "+d"(f[3]) \
               : MMALAB_FOUR_DOUBLES(in.a, 0), MMALAB_FOUR_DOUBLES(in.a, 4), \
                 MMALAB_FOUR_DOUBLES(in.b, 0)); \
  for (int i = 0; i < 4; ++i) { \
    d[2 * i] = __double2loint(f[i]); \
    d[2 * i + 1] = __double2hiint(f[i]); \
  }

#define MMALAB_DEFINE_FORM(id, chips, accumulator, operands, spelling) \
  struct id { \
    static constexpr bool kIsBuilt = \
        chips.least <= kBuiltFor && kChip <= chips.most && chips.toolkit <= MMALAB_CUDA_RELEASE; \
    static constexpr bool kIsSparse = #id[0] == 's'; \
    static constexpr bool kSharesB = spelling[0] == 'w'; \
    __device__ __forceinline__ static void issue(std::uint32_t (&d)[8], const Operands& in) { \
      MMALAB_ISSUE_##accumulator(MMALAB_##operands(spelling)) \
    } \
  };
MMALAB_PTX_FORMS(MMALAB_DEFINE_FORM)

// clang-format on

}  // namespace mmalab::capture
