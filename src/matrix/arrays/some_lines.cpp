#include "matrix/arrays/some_lines.h"

#include <utility>

namespace mmalab {
namespace {

Array moved_lines(const Array& from, std::span<const std::size_t> lines, std::size_t new_height,
                  bool picks) {
  Shape shape = from.shape;
  const std::size_t old_height = std::exchange(shape[shape.size() - 2], new_height);
  const std::size_t total = picks ? old_height : new_height;
  ArrayBuilder to(shape, from.format, from.item_bytes);
  std::vector<Code> codes(from.columns());
  for (std::size_t matrix = 0; matrix * old_height < from.rows(); ++matrix) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::size_t in_whole = matrix * total + lines[i];
      const std::size_t in_part = matrix * lines.size() + i;
      from.read(picks ? in_whole : in_part, 0, codes);
      to.write((picks ? in_part : in_whole) * codes.size(), codes);
    }
  }
  Array result = std::move(to).finish(from.name);
  result.from_text = from.from_text;
  return result;
}

}  // namespace

Array picked_lines(const Array& array, std::span<const std::size_t> lines) {
  Array part = moved_lines(array, lines, lines.size(), true);
  part.name = "the checked part of " + array.name;
  return part;
}

Array spread_lines(const Array& part, std::span<const std::size_t> lines, std::size_t total) {
  return moved_lines(part, lines, total, false);
}

}  // namespace mmalab
