// One vector, for a person and for a file.
#pragma once

#include "vectors/files/vector_source.h"

namespace mmalab {

// The terms that are not +0, as numbers, such as "c = 1, [3] 0.5 * -2 (K = 4)".
std::string terms_text(const RowFormats& formats, const Dot& dot);

// The vector's line in a .vec file, without its end.
std::string row_line(const RowFormats& formats, const Dot& dot, std::optional<Code> d = {});

// Such as "3f800000 (1)".
std::string result_text(const Format& format, Code d);

// Such as "e4m3,e5m2 -> fp32".
std::string formats_text(const RowFormats& formats);

}  // namespace mmalab
