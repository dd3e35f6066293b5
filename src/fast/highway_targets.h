// Include this before any header of Highway. It leaves AVX-512, AVX2, NEON and portable C++.
#pragma once

#define HWY_DISABLED_TARGETS                                                              \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | \
   HWY_RVV | HWY_PPC8 | HWY_WASM | HWY_WASM_EMU256)

// A loop over a few vectors, unrolled so that they stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is declared here
#define MMALAB_FOR(i, count) HWY_UNROLL(8) for (int i = 0; (i) < (count); ++(i))

// Whether the target being compiled has the floating-point tiers. They need a fused multiply-add,
// and rounding to an integer that raises no flag.
#define MMALAB_FLOAT_TIERS \
  (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64))
