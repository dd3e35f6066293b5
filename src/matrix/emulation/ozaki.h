// Ozaki Scheme II: a product of scaled integers, from its residues on an int8 unit.
#pragma once

#include "matrix/gemm/gemm.h"

namespace mmalab {

// kOriginalFast can let a sum leave the moduli's range, and wastes bits on large values.
enum class OzakiScaling { kScaleInvariant, kAccurate, kOriginalFast };
inline constexpr std::array<Named<OzakiScaling>, 3> kOzakiScalingNames{{
    {"scale-invariant", OzakiScaling::kScaleInvariant},
    {"accurate", OzakiScaling::kAccurate},
    {"original-fast", OzakiScaling::kOriginalFast},
}};

struct Ozaki {
  int moduli = 14;  // 2 to 20, or to 13 for a result no more precise than fp32
  OzakiScaling scaling = OzakiScaling::kScaleInvariant;
};

struct OzakiResult {
  Matrix d;
  // The elements whose integer sum was outside the moduli's range. They are left as the scheme
  // computes them, which is wrong by a multiple of that range.
  std::size_t failures = 0;
};

// Throws Error unless a product in `out` can have that many moduli.
void require_moduli(int moduli, const Format& out);

// A B in the format `out`, for matrices of fp64 codes.
OzakiResult ozaki_gemm(const Matrix& a, const Matrix& b, const Ozaki& method, const Unit& unit,
                       const Format& out, const GemmOptions& options = {});

}  // namespace mmalab
