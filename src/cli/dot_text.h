// One vector, for a person.
#pragma once

#include "vectors/files/vec_file.h"

namespace mmalab {

// The terms that are not +0, as numbers, such as "c = 1, [3] 0.5 * -2 (K = 4)".
std::string terms_text(const RowFormats& formats, const Dot& dot);

// Such as "3f800000 (1)".
std::string result_text(const Format& format, Code d);

// Such as "e4m3,e5m2 -> fp32".
std::string formats_text(const RowFormats& formats);

}  // namespace mmalab
