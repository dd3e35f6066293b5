// Options of a product that change nothing, although whoever gave them must expect otherwise.
#pragma once

#include "matrix/gemm/product.h"

namespace mmalab {

// One sentence for each. `given` is the user's own text of the schedule, and `used` the whole of
// it. A kernel's settings are never idle, since one name serves many products.
std::vector<std::string> idle_option_notes(const Operands& operands, const Unit& unit,
                                           std::span<const Setting> knobs, std::string_view given,
                                           const Schedule& used,
                                           std::span<const Format> custom = {});

}  // namespace mmalab
