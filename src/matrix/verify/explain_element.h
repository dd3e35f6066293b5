// How one element of a product comes about, as text for a person.
#pragma once

#include "matrix/gemm/product.h"
#include "vectors/explain/explain.h"

namespace mmalab {

// The schedule's steps, and then `explain` for one of its chains: the first, unless `chain` is
// given.
std::string explain_element(const Product& product, const NamedUnit& named, const Shape& index,
                            std::size_t chain = 0, const ExplainOptions& options = {});

// A table of the steps; of many, only the first and the last unless `shows_all`.
std::string schedule_steps_text(const std::vector<ScheduleStep>& steps, bool shows_all);

// Such as "0x3f800000 (1)".
std::string code_and_value(const Format& format, Code code);

}  // namespace mmalab
