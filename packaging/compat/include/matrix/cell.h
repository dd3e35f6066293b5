// 0.1.0's name for a number in a text matrix.
#pragma once

#include "formats/format.h"
#include "matrix/files/text_number.h"

namespace mmalab {

using Cell = TextNumber;

}  // namespace mmalab
