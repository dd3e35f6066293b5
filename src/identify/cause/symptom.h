// What a mismatch looks like. One cause tends to give one symptom, more so once vectors are shrunk.
#pragma once

#include "vectors/files/vector_source.h"

namespace mmalab {

// A mismatch has the first that applies.
enum class Symptom {
  kSpecialValues,  // an operand is an infinity or a NaN, or a result is a NaN
  kSignOfZero,     // both results are zeros
  kOverflow,       // a result is infinite, or is clamped far from the other
  kSubnormals,     // a result is subnormal, or subnormal operands can account for the difference
  kLastPlace,      // the results differ by at most one unit in the last place of the larger
  kSingleProduct,  // c and all the other products are zero
  kLostCarry,      // the sum is above twice the largest term, and wrong by more than that term
  kCancellation,   // a result is below half of the largest term
  kOther,
};
inline constexpr std::array<Named<Symptom>, 9> kSymptomNames{{
    {"special values", Symptom::kSpecialValues},
    {"sign of zero", Symptom::kSignOfZero},
    {"overflow", Symptom::kOverflow},
    {"subnormals", Symptom::kSubnormals},
    {"one place in the last digit", Symptom::kLastPlace},
    {"a single product", Symptom::kSingleProduct},
    {"a lost carry", Symptom::kLostCarry},
    {"cancellation", Symptom::kCancellation},
    {"other", Symptom::kOther},
}};

Symptom symptom_of(const Unit& unit, const Dot& dot, const Expected& expected, Code computed);

}  // namespace mmalab
