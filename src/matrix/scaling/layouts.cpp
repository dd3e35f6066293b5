#include "matrix/scaling/layouts.h"

#include <algorithm>
#include <bit>

#include "matrix/arrays/conversion.h"
#include "support/counts.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

constexpr std::size_t kSwizzleRows = 128;
constexpr std::size_t kSwizzleColumns = 4;
constexpr std::size_t kSwizzleStripe = 32;  // rows this far apart are neighbours in a tile

}  // namespace

std::size_t swizzled_size(const Shape& shape) {
  Shape whole = shape;
  whole.back() = padded_to(whole.back(), kSwizzleColumns);
  whole[whole.size() - 2] = padded_to(whole[whole.size() - 2], kSwizzleRows);
  return checked_size(whole);
}

Array unswizzled(const Array& tiles, const Shape& shape) {
  if (tiles.size() != swizzled_size(shape)) {
    throw Error(tiles.name, " has ", tiles.size(), " scales, and ", shape_text(shape),
                " of them fill ", swizzled_size(shape), " places in tiles of 128 x 4");
  }
  const std::size_t rows = shape[shape.size() - 2];
  const std::size_t columns = shape.back();
  const std::size_t width = padded_to(columns, kSwizzleColumns);
  ArrayBuilder plain(shape, tiles.format, tiles.item_bytes);
  for (std::size_t i = 0, size = checked_size(shape); i < size; ++i) {
    const std::size_t column = i % columns;
    const std::size_t row = i / columns / rows * padded_to(rows, kSwizzleRows) + i / columns % rows;
    const std::size_t row_in_tile = row % kSwizzleStripe * (kSwizzleRows / kSwizzleStripe) +
                                    row % kSwizzleRows / kSwizzleStripe;
    const std::size_t place =
        row / kSwizzleRows * kSwizzleRows * width +
        (column / kSwizzleColumns * kSwizzleRows + row_in_tile) * kSwizzleColumns +
        column % kSwizzleColumns;
    plain.set(i, tiles.at(place / tiles.columns(), place % tiles.columns()));
  }
  return std::move(plain).finish(tiles.name);
}

Array reciprocals(const Array& array) {
  const DefaultFloatEnvironment environment;
  const Format& fp32 = fp32_format();
  ArrayBuilder result(array.shape, fp32);
  std::size_t next = 0;
  for_each_run(convert_array(array, fp32).array, nullptr, [&](auto, auto, std::span<Code> run) {
    for (const Code code : run) {
      const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(code));
      result.set(next++, std::bit_cast<std::uint32_t>(1 / x));
    }
  });
  return std::move(result).finish(array.name);
}

Array with_blocks_unpacked(const Array& array, const std::optional<Array>& scales) {
  constexpr std::size_t kBytesOfABlock = 16;
  if (array.format || array.item_bytes != 1 || !scales || scales->shape.size() < 2) return array;
  Shape blocks = scales->shape;
  blocks.push_back(kBytesOfABlock);
  if (array.shape != blocks) return array;
  Array codes = unpacked_nibbles(array, format_named("e2m1"));
  codes.shape = scales->shape;
  codes.shape.back() *= 2 * kBytesOfABlock;
  codes.strides = c_order_strides(codes.shape, 1);
  return codes;
}

}  // namespace mmalab
