// A schedule's arithmetic on many codes at once, with the processor's own operations. It needs the
// default floating-point environment. A NaN may have any payload until it is cast.
#pragma once

#include "matrix/gemm/plan.h"

namespace mmalab {

using Codes = std::vector<Code>;

// Each changes its first argument, element by element, in the plan's working format.
void add_to(const GemmPlan& plan, Codes& sum, const Codes& x);
void multiply_by(const GemmPlan& plan, Codes& x, const Codes& factor);
// sum + x * y, rounded once.
void add_product_to(const GemmPlan& plan, Codes& sum, const Codes& x, const Codes& y);

void cast_codes(const GemmPlan& plan, Codes& codes, const Format& from, const Format& to,
                Rounding mode = Rounding::kNearestEven, Overflow overflow = Overflow::kSatNone);

}  // namespace mmalab
