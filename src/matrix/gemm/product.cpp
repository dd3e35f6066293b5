#include "matrix/gemm/product.h"

#include <algorithm>

#include "fast/fast.h"
#include "matrix/gemm/plan.h"
#include "matrix/gemm/sparsity.h"

namespace mmalab {
namespace {

Operands as_sparse_if(Operands operands, bool is_sparse) {
  operands.is_sparse = operands.is_sparse || is_sparse;
  return operands;
}

Matrix matrix_of(const Array& array, std::size_t batch) {
  const std::size_t last = array.shape.size() - 1;
  const char* data = array.data;
  for (std::size_t axis = last - 1; axis-- > 0 && batch > 0; batch /= array.shape[axis]) {
    data += static_cast<std::ptrdiff_t>(batch % array.shape[axis]) * array.strides[axis];
  }
  Matrix matrix = Matrix::view(data, array.item_bytes, array.shape[last - 1], array.shape[last],
                               array.strides[last - 1], array.strides[last]);
  matrix.keep = array.keep;
  return matrix;
}

// Whether every product of the batch has the same matrix.
bool is_shared(const Array& array) {
  for (std::size_t axis = 0; axis + 2 < array.shape.size(); ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] != 0) return false;
  }
  return true;
}

// Makes the batch's matrices one below the other. False unless their rows are evenly spaced.
bool stack_rows(const Array& array, Matrix& matrix) {
  std::size_t rows = 1;
  std::ptrdiff_t stride = 0;
  for (std::size_t axis = array.shape.size() - 1; axis-- > 0; rows *= array.shape[axis]) {
    if (array.shape[axis] == 1) continue;
    if (rows == 1) stride = array.strides[axis];
    if (array.strides[axis] != stride * static_cast<std::ptrdiff_t>(rows)) return false;
  }
  matrix = Matrix::view(array.data, array.item_bytes, rows, array.columns(), stride,
                        array.strides.back());
  return true;
}

}  // namespace

Product::Product(const Operands& operands, const Unit& unit, const Schedule& schedule,
                 const Heartbeat& heartbeat)
    : unit_(unit),
      schedule_(schedule),
      shape_(product_shape(operands)),
      batch_shape_(batch_shape_of(operands)) {
  SideMaker maker(operands, unit, schedule, heartbeat);
  a_ = maker.side(false);
  b_ = maker.side(true);
  for (Side* side : {&a_, &b_}) {
    spread_over_batch(side->elements);
    if (side->scales) spread_over_batch(*side->scales);
    if (side->factors) spread_over_batch(*side->factors);
  }
  if (operands.is_sparse) {
    StoredOperand stored = stored_operand(a_.elements, unit);
    a_.elements = std::move(stored.codes);
    places_ = std::move(stored.places);
  }
  const auto as_matrices = [&](Array array) {
    array = broadcast(std::move(array), shape_);
    if (operands.a.shape.size() == 1) array = with_axis(std::move(array), batch_shape_.size());
    if (operands.b.shape.size() == 1) array = with_axis(std::move(array), batch_shape_.size() + 1);
    return array;
  };
  if (operands.c) {
    const CastRule rule{.rounding = Rounding::kNearestEven,
                        .must_be_exact = operands.rule.must_be_exact};
    const bool is_whole = operands.c->shape == shape_ && shape_.size() == batch_shape_.size() + 2;
    const auto lines = is_whole ? wanted_lines(operands, false) : std::vector<std::size_t>();
    c_ = as_matrices(maker.converted(*operands.c, unit.c_format(), rule, lines));
  }
  if (operands.bias) {
    if (!operands.bias->format)
      throw Error(operands.bias->name, ": a bias must hold values, not raw codes");
    bias_ = as_matrices(convert_array(*operands.bias, fp64_format(), {}, heartbeat).array);
  }
  reports_ = std::move(maker.reports);
  validate(problem(0));
}

Product::Product(Operands operands, const NamedUnit& named, const Schedule& schedule,
                 const Heartbeat& heartbeat)
    : Product(as_sparse_if(std::move(operands), named.is_sparse), named.unit, schedule, heartbeat) {
}

void Product::spread_over_batch(Array& array) const {
  if (batch_shape_.empty() && array.shape.size() == 2) return;
  Shape shape = batch_shape_;
  shape.insert(shape.end(), array.shape.end() - 2, array.shape.end());
  array = broadcast(std::move(array), shape);
}

Product Product::of_result(const Array& d, const Unit& unit, Schedule schedule) {
  Product product;
  schedule.out = d.format;
  product.unit_ = unit;
  product.schedule_ = std::move(schedule);
  product.shape_ = d.shape;
  product.result_ = d;
  return product;
}

Product Product::with(const Unit& unit, const Schedule& schedule) const {
  Product other = *this;
  other.unit_ = unit;
  other.schedule_ = schedule;
  validate(other.problem(0));
  return other;
}

GemmProblem Product::problem(std::size_t batch) const {
  GemmProblem result{.unit = unit_, .schedule = schedule_};
  point_at(batch, result);
  return result;
}

void Product::point_at(std::size_t batch, GemmProblem& target) const {
  const auto optional_matrix = [&](const std::optional<Array>& array, bool is_b) {
    if (!array) return std::optional<Matrix>();
    const Matrix matrix = matrix_of(*array, batch);
    return std::optional(is_b ? matrix.transposed() : matrix);
  };
  target.a = matrix_of(a_.elements, batch);
  target.b = matrix_of(b_.elements, batch).transposed();
  target.c = optional_matrix(c_, false);
  target.bias = optional_matrix(bias_, false);
  target.places = optional_matrix(places_, false);
  target.scale_a = optional_matrix(a_.scales, false);
  target.scale_b = optional_matrix(b_.scales, true);
  target.factor_a = optional_matrix(a_.factors, false);
  target.factor_b = optional_matrix(b_.factors, true);
  target.first_position = batch * lines_of(a_.elements) * lines_of(b_.elements);
}

bool Product::stack_batch(GemmProblem& target) const {
  const auto is_common = [](const std::optional<Array>& array) {
    return !array || is_shared(*array);
  };
  const auto stacks = [](const std::optional<Array>& array, std::optional<Matrix>& matrix) {
    return !array || stack_rows(*array, *matrix);
  };
  const bool factors_follow_rows = !a_.factors || lines_of(*a_.factors) == lines_of(a_.elements);
  return is_shared(b_.elements) && is_common(b_.scales) && is_common(b_.factors) &&
         stack_rows(a_.elements, target.a) && stacks(a_.scales, target.scale_a) &&
         stacks(c_, target.c) && stacks(bias_, target.bias) && stacks(places_, target.places) &&
         (factors_follow_rows ? stacks(a_.factors, target.factor_a)
                              : lines_of(*a_.factors) == 1 && is_shared(*a_.factors));
}

bool Product::run_as_dots(ArrayBuilder& d, std::size_t batches, const GemmOptions& options) const {
  GemmProblem current = problem(0);
  const GemmPlan plan(current);
  if (!plan.is_one_chain) return false;
  const auto engine = make_fast_engine(unit_);
  std::vector<Dot> dots(std::clamp<std::size_t>((1 << 20) / depth(), 1, 1024));
  std::vector<Code> codes;
  for (std::size_t first = 0; first < batches; first += dots.size()) {
    if (options.progress) options.progress(static_cast<double>(first) / batches);
    dots.resize(std::min(dots.size(), batches - first));
    for (std::size_t i = 0; i < dots.size(); ++i) {
      point_at(first + i, current);
      plan.load_dot({}, plan.chains.front(), dots[i]);
    }
    codes.resize(dots.size());
    engine->evaluate(dots, codes);
    d.write(first, codes);
  }
  return true;
}

std::pair<std::size_t, Element> Product::locate(std::size_t flat) const {
  const std::size_t rows = lines_of(a_.elements);
  const std::size_t columns = lines_of(b_.elements);
  return {flat / columns / rows, {flat / columns % rows, flat % columns}};
}

Array Product::run(const GemmOptions& options) const {
  if (result_) return *result_;
  const std::size_t size = checked_size(shape_);
  const std::size_t batches = size == 0 ? 0 : checked_size(batch_shape_);
  const int bytes = code_bytes(d_format());
  const bool are_dots = batches > 1 && batches == size;
  if (GemmProblem whole = problem(0);
      batches == 1 || (batches > 1 && !are_dots && stack_batch(whole))) {
    require_memory_for(shape_, bytes);
    const auto d = std::make_shared<Matrix>(gemm(whole, options));
    return {.name = "D",
            .format = d_format(),
            .item_bytes = bytes,
            .shape = shape_,
            .strides = c_order_strides(shape_, bytes),
            .data = reinterpret_cast<const char*>(d->data()),
            .owner = d};
  }
  ArrayBuilder whole(shape_, d_format());
  if (are_dots && run_as_dots(whole, batches, options)) return std::move(whole).finish("D");
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const Matrix d = gemm(problem(batch), options_for_step(options, batch, batches));
    const std::size_t length = size / batches * bytes;
    std::memcpy(whole.bytes() + batch * length, d.data(), length);
  }
  return std::move(whole).finish("D");
}

std::vector<Code> Product::run_at(std::span<const std::size_t> flats,
                                  const GemmOptions& options) const {
  std::vector<Code> codes;
  for (std::size_t i = 0; result_ && i < flats.size(); ++i) {
    codes.push_back(result_->at(flats[i] / result_->columns(), flats[i] % result_->columns()));
  }
  while (codes.size() < flats.size()) {
    const std::size_t batch = locate(flats[codes.size()]).first;
    std::vector<Element> elements;
    for (std::size_t i = codes.size(); i < flats.size() && locate(flats[i]).first == batch; ++i) {
      elements.push_back(locate(flats[i]).second);
    }
    const std::vector<Code> part =
        gemm_elements(problem(batch), elements,
                      options_for_step(options, codes.size(), flats.size(), elements.size()));
    codes.insert(codes.end(), part.begin(), part.end());
  }
  return codes;
}

}  // namespace mmalab
