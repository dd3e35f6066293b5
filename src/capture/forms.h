// Every matrix instruction that we can issue, listed once for the kernels and for the host.
// Where several fit a request the first wins, so a vendor library's choice stands first.
#pragma once

namespace mmalab::capture {

// A chip is a compute capability, as 90, or a gfx number, as 0x90a.
struct Chips {
  int least;
  int most;
  const char* name;
  int toolkit = 0;  // the first CUDA release that can compile it, as 1208 for 12.8
};

inline constexpr Chips kSm75{75, 999, "sm_75 or later"};
inline constexpr Chips kSm80{80, 999, "sm_80 or later"};
inline constexpr Chips kSm80Sparse{80, 999, "sm_80 or later, with CUDA 12.5 or later", 1205};
inline constexpr Chips kSm89{89, 999, "sm_89 or later, with CUDA 12.4 or later", 1204};
// Hopper and the B200 emulate sparse fp8 mma, in a way that no design describes.
inline constexpr Chips kSm89Sparse{89, 89, "sm_89, with CUDA 12.5 or later", 1205};
inline constexpr Chips kSm89Half{89, 999, "sm_89 or later, with CUDA 12.8 or later", 1208};
inline constexpr Chips kSm90{90, 999, "sm_90a, or a later chip"};
inline constexpr Chips kSm90aSparse{90, 90, "sm_90a, with CUDA 12.4 or later", 1204};
inline constexpr Chips kSm90a{90, 90, "sm_90a"};
inline constexpr Chips kSm120a{120, 121, "sm_120a, with CUDA 12.8 or later", 1208};
inline constexpr Chips kCdna123{0x908, 0x942, "gfx908, gfx90a or gfx942"};
inline constexpr Chips kCdna12{0x908, 0x90a, "gfx908 or gfx90a"};
inline constexpr Chips kCdna23{0x90a, 0x942, "gfx90a or gfx942"};
inline constexpr Chips kCdna3{0x940, 0x942, "gfx942"};

}  // namespace mmalab::capture

// clang-format off

// X(id, chips, accumulator, operands, spelling). cuda/kernels.cuh defines the operand lists.
#define MMALAB_WGMMA(X, k, d, a, b, operands) \
  X(wgmma_##d##_##a##_##b, kSm90a, d, operands, \
    "wgmma.mma_async.sync.aligned.m64n8k" #k "." #d "." #a "." #b)
#define MMALAB_WGMMA_FP8(X, a, b) \
  MMALAB_WGMMA(X, 32, f32, a, b, GROUP_D4) \
  MMALAB_WGMMA(X, 32, f16, a, b, GROUP_D2)
#define MMALAB_WGMMA_INT8(X, a, b) \
  MMALAB_WGMMA(X, 32, s32, a, b, GROUP_INTEGER) \
  X(wgmma_sat_##a##_##b, kSm90a, s32, GROUP_INTEGER, \
    "wgmma.mma_async.sync.aligned.m64n8k32.satfinite.s32." #a "." #b)

#define MMALAB_MMA(X, chips, shape, d, a, b, operands) \
  X(mma_##shape##_##d##_##a##_##b, chips, d, operands, \
    "mma.sync.aligned." #shape ".row.col." #d "." #a "." #b "." #d)
#define MMALAB_MMA_FP8(X, a, b) \
  MMALAB_MMA(X, kSm89, m16n8k32, f32, a, b, D4_A4_B2) \
  MMALAB_MMA(X, kSm89Half, m16n8k32, f16, a, b, D2_A4_B2)
#define MMALAB_MMA_INT8_SHAPE(X, chips, shape, a, b, operands) \
  MMALAB_MMA(X, chips, shape, s32, a, b, operands) \
  X(mma_##shape##_sat_##a##_##b, chips, s32, operands, \
    "mma.sync.aligned." #shape ".row.col.satfinite.s32." #a "." #b ".s32")
#define MMALAB_MMA_INT8(X, a, b) \
  MMALAB_MMA_INT8_SHAPE(X, kSm80, m16n8k32, a, b, D4_A4_B2) \
  MMALAB_MMA_INT8_SHAPE(X, kSm75, m8n8k16, a, b, D2_A1_B1)
#define MMALAB_MMA_FP64(X, rounding) \
  X(mma_f64_##rounding, kSm80, f64, DOUBLES, \
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64." #rounding)
#define MMALAB_MMA_WIDE_FP64(X, k) \
  X(mma_m16n8k##k##_f64, kSm90, f64, DOUBLES_K##k, \
    "mma.sync.aligned.m16n8k" #k ".row.col.f64.f64.f64.f64")

// Their k is twice the products that they store.
#define MMALAB_SPARSE_MMA(X, chips, k, d, a, b, operands) \
  X(sparse_mma_##d##_##a##_##b, chips, d, operands, \
    "mma.sp::ordered_metadata.sync.aligned.m16n8k" #k ".row.col." #d "." #a "." #b "." #d)
#define MMALAB_SPARSE_WGMMA(X, k, d, a, b, operands) \
  X(sparse_wgmma_##d##_##a##_##b, kSm90aSparse, d, operands, \
    "wgmma.mma_async.sp.sync.aligned.m64n8k" #k "." #d "." #a "." #b)
#define MMALAB_SPARSE_FP8(X, a, b) \
  MMALAB_SPARSE_WGMMA(X, 64, f32, a, b, SPARSE_GROUP_D4) \
  MMALAB_SPARSE_MMA(X, kSm89Sparse, 64, f32, a, b, SPARSE_D4)

#define MMALAB_MXF4(X, kind, vector, scale) \
  X(kind##_##vector, kSm120a, f32, SCALED, \
    "mma.sync.aligned.m16n8k64.row.col.kind::" #kind ".block_scale.scale_vec::" #vector \
    ".f32.e2m1.e2m1.f32." #scale)
#define MMALAB_NARROW(X, a, b) \
  X(f8f6f4_f32_##a##_##b, kSm120a, f32, D4_A4_B2, \
    "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32." #a "." #b ".f32") \
  X(f8f6f4_f16_##a##_##b, kSm120a, f16, D2_A4_B2, \
    "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f16." #a "." #b ".f16") \
  X(mxf8f6f4_##a##_##b, kSm120a, f32, SCALED, \
    "mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32." \
    #a "." #b ".f32.ue8m0")
#define MMALAB_NARROW_WITH(X, a) \
  MMALAB_NARROW(X, a, e4m3) MMALAB_NARROW(X, a, e5m2) MMALAB_NARROW(X, a, e3m2) \
  MMALAB_NARROW(X, a, e2m3) MMALAB_NARROW(X, a, e2m1)

#define MMALAB_PAIRS(FORMS, X, p, q) FORMS(X, p, p) FORMS(X, p, q) FORMS(X, q, p) FORMS(X, q, q)

#define MMALAB_PTX_FORMS(X) \
  MMALAB_WGMMA(X, 16, f32, f16, f16, GROUP_D4_K_MAJOR) \
  MMALAB_WGMMA(X, 16, f16, f16, f16, GROUP_D2_K_MAJOR) \
  MMALAB_WGMMA(X, 16, f32, bf16, bf16, GROUP_D4_K_MAJOR) \
  MMALAB_WGMMA(X, 8, f32, tf32, tf32, GROUP_D4) \
  MMALAB_PAIRS(MMALAB_WGMMA_FP8, X, e4m3, e5m2) \
  MMALAB_MMA(X, kSm80, m16n8k16, f32, f16, f16, D4_A4_B2) \
  MMALAB_MMA(X, kSm80, m16n8k16, f16, f16, f16, D2_A4_B2) \
  MMALAB_MMA(X, kSm80, m16n8k16, f32, bf16, bf16, D4_A4_B2) \
  MMALAB_MMA(X, kSm80, m16n8k8, f32, tf32, tf32, D4_A4_B2) \
  MMALAB_MMA(X, kSm75, m16n8k8, f32, f16, f16, D4_A2_B1) \
  MMALAB_MMA(X, kSm75, m16n8k8, f16, f16, f16, D2_A2_B1) \
  MMALAB_MMA(X, kSm80, m16n8k8, f32, bf16, bf16, D4_A2_B1) \
  MMALAB_MMA(X, kSm80, m16n8k4, f32, tf32, tf32, D4_A2_B1) \
  MMALAB_PAIRS(MMALAB_MMA_FP8, X, e4m3, e5m2) \
  MMALAB_MMA_FP64(X, rn) MMALAB_MMA_FP64(X, rz) MMALAB_MMA_FP64(X, rm) MMALAB_MMA_FP64(X, rp) \
  MMALAB_MMA_WIDE_FP64(X, 4) MMALAB_MMA_WIDE_FP64(X, 8) MMALAB_MMA_WIDE_FP64(X, 16) \
  MMALAB_PAIRS(MMALAB_WGMMA_INT8, X, s8, u8) \
  MMALAB_PAIRS(MMALAB_MMA_INT8, X, s8, u8) \
  MMALAB_MXF4(X, mxf4, 2X, ue8m0) \
  MMALAB_MXF4(X, mxf4nvf4, 2X, ue8m0) \
  MMALAB_MXF4(X, mxf4nvf4, 4X, ue4m3) \
  MMALAB_NARROW_WITH(X, e4m3) MMALAB_NARROW_WITH(X, e5m2) MMALAB_NARROW_WITH(X, e3m2) \
  MMALAB_NARROW_WITH(X, e2m3) MMALAB_NARROW_WITH(X, e2m1) \
  MMALAB_SPARSE_WGMMA(X, 32, f32, f16, f16, SPARSE_GROUP_D4_K_MAJOR) \
  MMALAB_SPARSE_WGMMA(X, 32, f16, f16, f16, SPARSE_GROUP_D2_K_MAJOR) \
  MMALAB_SPARSE_WGMMA(X, 32, f32, bf16, bf16, SPARSE_GROUP_D4_K_MAJOR) \
  MMALAB_SPARSE_WGMMA(X, 16, f32, tf32, tf32, SPARSE_GROUP_D4) \
  MMALAB_SPARSE_MMA(X, kSm80Sparse, 32, f32, f16, f16, SPARSE_D4) \
  MMALAB_SPARSE_MMA(X, kSm80Sparse, 32, f16, f16, f16, SPARSE_D2) \
  MMALAB_SPARSE_MMA(X, kSm80Sparse, 32, f32, bf16, bf16, SPARSE_D4) \
  MMALAB_SPARSE_MMA(X, kSm80Sparse, 16, f32, tf32, tf32, SPARSE_D4) \
  MMALAB_SPARSE_MMA(X, kSm80Sparse, 64, s32, s8, s8, SPARSE_D4) \
  MMALAB_PAIRS(MMALAB_SPARSE_FP8, X, e4m3, e5m2)

// X(what follows __builtin_amdgcn_mfma_, chips, type of a lane's a and b)
#define MMALAB_MFMA_FORMS(X) \
  X(f32_16x16x16f16, kCdna123, Half4) \
  X(f32_16x16x16bf16_1k, kCdna23, Short4) \
  X(f32_16x16x8bf16, kCdna12, Short2) \
  X(f32_16x16x8_xf32, kCdna3, Float2) \
  X(f32_16x16x32_fp8_fp8, kCdna3, long) \
  X(f32_16x16x32_fp8_bf8, kCdna3, long) \
  X(f32_16x16x32_bf8_fp8, kCdna3, long) \
  X(f32_16x16x32_bf8_bf8, kCdna3, long)

// clang-format on
