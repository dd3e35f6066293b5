// Include this before any header of Highway. It leaves AVX-512, AVX2, NEON and portable C++.
#pragma once

// The bit after NEON's is NEON without AES, which Highway 1.0.3 has no name for.
#define MMALAB_NEON_TARGETS (HWY_NEON | HWY_NEON << 1)
#define MMALAB_SIMD_TARGETS (HWY_AVX3 | HWY_AVX2 | MMALAB_NEON_TARGETS)

// All others, so that a target which a later Highway adds is never preferred to these.
#define HWY_DISABLED_TARGETS (~(MMALAB_SIMD_TARGETS | HWY_EMU128 | HWY_SCALAR))

// A loop over a few vectors, unrolled so that they stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is declared here
#define MMALAB_FOR(i, count) HWY_UNROLL(16) for (int i = 0; (i) < (count); ++(i))

// Whether the target being compiled has the floating-point tiers. They need doubles, a fused
// multiply-add, and rounding to an integer that raises no flag.
#define MMALAB_FLOAT_TIERS \
  ((HWY_TARGET & MMALAB_SIMD_TARGETS) != 0 && (HWY_ARCH_X86 || HWY_ARCH_ARM_A64))
