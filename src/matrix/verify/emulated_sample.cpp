#include "matrix/verify/emulated_sample.h"

#include <algorithm>

#include "matrix/emulation/double_lines.h"
#include "model/netlist/netlist.h"

namespace mmalab {
namespace {

// So many elements are the diagonal of one product, which fills the kernels' tiles.
constexpr std::size_t kElementsAtOnce = 32;

// The rows of A, or the columns of B, of those elements, as the rows of a matrix.
Array lines_for(const Operands& operands, bool is_b, const Shape& d_shape,
                std::span<const std::size_t> flats) {
  const Array& source = is_b ? operands.b : operands.a;
  const Array lines = depth_last(source, operands, is_b);
  Shape shape = d_shape;
  const auto take_last = [&](const Array& operand) -> std::size_t {
    if (operand.shape.size() == 1) return 1;
    const std::size_t length = shape.back();
    shape.pop_back();
    return length;
  };
  const std::size_t columns = take_last(operands.b);
  const std::size_t rows = take_last(operands.a);
  shape.insert(shape.end(), {is_b ? columns : rows, lines.columns()});
  const Array batched = broadcast(lines, shape);

  ArrayBuilder picked({flats.size(), lines.columns()}, source.format, source.item_bytes);
  std::vector<Code> codes(lines.columns());
  for (std::size_t i = 0; i < flats.size(); ++i) {
    const std::size_t row = flats[i] / columns;
    batched.read(is_b ? row / rows * columns + flats[i] % columns : row, 0, codes);
    picked.write(i * codes.size(), codes);
  }
  return std::move(picked).finish(source.name);
}

Array addends_for(const Array& c, const Shape& d_shape, std::span<const std::size_t> flats) {
  const Array whole = broadcast(c, d_shape);
  ArrayBuilder picked({flats.size(), 1}, c.format, c.item_bytes);
  for (std::size_t i = 0; i < flats.size(); ++i)
    picked.set(i, whole.at(flats[i] / whole.columns(), flats[i] % whole.columns()));
  Array addends = std::move(picked).finish(c.name);
  addends.from_text = c.from_text;
  return addends;
}

}  // namespace

Array emulated_sample(const Operands& operands, std::span<const std::size_t> flats,
                      const EmulationMethod& method, const Unit& unit, const Schedule& schedule,
                      const GemmOptions& options) {
  const Shape shape = product_shape(operands);
  const auto* ozaki = std::get_if<Ozaki>(&method);
  if (flats.size() * kCostOfALoneEmulatedElement > checked_size(shape) || operands.bias ||
      (ozaki != nullptr && ozaki->scaling == OzakiScaling::kAccurate) ||
      expand(unit).random_inputs > 0) {
    return emulated_product(operands, method, unit, schedule, options).d;
  }
  ArrayBuilder d(shape, emulated_format(operands, schedule));
  for (std::size_t first = 0; first < flats.size(); first += kElementsAtOnce) {
    const auto some = flats.subspan(first, std::min(kElementsAtOnce, flats.size() - first));
    Operands part = operands;
    part.a = lines_for(operands, false, shape, some);
    part.b = lines_for(operands, true, shape, some);
    part.transpose_a = false;
    part.transpose_b = true;
    if (operands.c) part.c = addends_for(*operands.c, shape, some);
    const GemmOptions step =
        options_for_step(options, first / kElementsAtOnce, flats.size() / kElementsAtOnce + 1);
    const Array results = emulated_product(part, method, unit, schedule, step).d;
    for (std::size_t i = 0; i < some.size(); ++i) d.set(some[i], results.at(i, i));
  }
  return std::move(d).finish("D");
}

}  // namespace mmalab
