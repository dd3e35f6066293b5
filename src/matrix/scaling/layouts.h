// The forms in which scales, factors and 4-bit weights are stored.
#pragma once

#include "matrix/arrays/array.h"

namespace mmalab {

// How many codes the scales of this shape, with K last, fill in NVIDIA's tiles of 128 x 4.
std::size_t swizzled_size(const Shape& shape);
// From those tiles, in an array of any shape. Throws Error if its size is not theirs.
Array unswizzled(const Array& tiles, const Shape& shape);

// 1 / x in fp32.
Array reciprocals(const Array& array);

// gpt-oss keeps bytes [..., K/32, 16] beside scales [..., K/32]. Such an array as e2m1 [..., K],
// and any other as it is.
Array with_blocks_unpacked(const Array& array, const std::optional<Array>& scales);

}  // namespace mmalab
