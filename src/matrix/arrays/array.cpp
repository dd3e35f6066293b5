#include "matrix/arrays/array.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>

namespace mmalab {
namespace {

// Calls `action` with a zero of the unsigned type that has `item_bytes`.
template <typename Action>
void with_item_type(int item_bytes, Action action) {
  if (item_bytes == 1) return action(std::uint8_t{});
  if (item_bytes == 2) return action(std::uint16_t{});
  if (item_bytes == 4) return action(std::uint32_t{});
  action(std::uint64_t{});
}

std::size_t machine_memory() {
  static const auto bytes =
      static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return bytes;
}

const char* row_start(const Array& array, std::size_t row) {
  const char* start = array.data;
  for (std::size_t axis = array.shape.size(); axis > 1 && row > 0; --axis) {
    start += static_cast<std::ptrdiff_t>(row % array.shape[axis - 2]) * array.strides[axis - 2];
    row /= array.shape[axis - 2];
  }
  return start;
}

}  // namespace

std::size_t Array::size() const {
  return rows() * columns();
}

std::size_t Array::rows() const {
  if (shape.empty()) return 1;
  return std::accumulate(shape.begin(), shape.end() - 1, std::size_t{1}, std::multiplies<>());
}

void Array::read(std::size_t row, std::size_t first, std::span<Code> codes) const {
  const std::ptrdiff_t step = shape.empty() ? 0 : strides.back();
  const char* source = row_start(*this, row) + static_cast<std::ptrdiff_t>(first) * step;
  with_item_type(item_bytes, [&](auto item) {
    std::ptrdiff_t offset = 0;
    for (Code& code : codes) {
      std::memcpy(&item, source + offset, sizeof item);
      code = item;
      offset += step;
    }
  });
}

void Array::copy_rows(std::size_t first, std::size_t count, char* target) const {
  const std::size_t length = columns();
  const std::ptrdiff_t step = shape.empty() ? 0 : strides.back();
  // In small squares, so that a transposed array's cache lines are read once.
  constexpr std::size_t kSide = 16;
  const std::size_t width = step == item_bytes ? length : kSide;
  std::array<const char*, kSide> starts{};
  for (std::size_t top = 0; top < count; top += kSide) {
    const std::size_t height = std::min(kSide, count - top);
    for (std::size_t i = 0; i < height; ++i) starts[i] = row_start(*this, first + top + i);
    with_item_type(item_bytes, [&](auto item) {
      for (std::size_t left = 0; left < length; left += width) {
        const auto run = static_cast<std::ptrdiff_t>(std::min(width, length - left));
        for (std::size_t i = 0; i < height; ++i) {
          const char* from = starts[i] + static_cast<std::ptrdiff_t>(left) * step;
          char* to = target + ((top + i) * length + left) * sizeof item;
          if (step == sizeof item) {
            std::memcpy(to, from, run * sizeof item);
            continue;
          }
          for (std::ptrdiff_t j = 0; j < run; ++j) {
            std::memcpy(to + j * sizeof item, from + j * step, sizeof item);
          }
        }
      }
    });
  }
}

bool Array::is_in_c_order() const {
  std::ptrdiff_t stride = item_bytes;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] > 1 && strides[axis] != stride) return false;
    stride *= static_cast<std::ptrdiff_t>(shape[axis]);
  }
  return true;
}

Code Array::at(std::size_t row, std::size_t column) const {
  Code code = 0;
  read(row, column, {&code, 1});
  return code;
}

std::string Array::element_name(std::size_t row, std::size_t column) const {
  if (shape.empty()) return name;
  return concat(name, "[", indices_text(indices_of(row * columns() + column, shape)), "]");
}

ArrayBuilder::ArrayBuilder(const Shape& shape, std::optional<Format> format, int item_bytes) {
  const std::size_t size = require_memory_for(shape, item_bytes);
  // calloc leaves the pages untouched until they are written.
  bytes_ = static_cast<char*>(std::calloc(std::max<std::size_t>(size, 1), 1));
  if (bytes_ == nullptr) throw std::bad_alloc();
  array_.owner = std::shared_ptr<void>(bytes_, [](void* bytes) { std::free(bytes); });
  array_.data = bytes_;
  array_.format = std::move(format);
  array_.item_bytes = item_bytes;
  array_.shape = shape;
  array_.strides = c_order_strides(shape, item_bytes);
}

ArrayBuilder::ArrayBuilder(const Shape& shape, const Format& format)
    : ArrayBuilder(shape, format, code_bytes(format)) {}

void ArrayBuilder::write(std::size_t first, std::span<const Code> codes) {
  with_item_type(array_.item_bytes, [&](auto item) {
    char* target = bytes_ + first * sizeof item;
    for (const Code code : codes) {
      item = static_cast<decltype(item)>(code);
      std::memcpy(target, &item, sizeof item);
      target += sizeof item;
    }
  });
}

Array ArrayBuilder::finish(std::string name) && {
  array_.name = std::move(name);
  return std::move(array_);
}

std::size_t checked_size(const Shape& shape) {
  if (shape.size() > kMostAxes) throw Error("an array has at most ", kMostAxes, " axes");
  // An empty axis must not hide the others, which still size loops and results.
  std::size_t size = 1;
  for (const std::size_t length : shape) {
    if (length > kMostElements / size) {
      throw Error("an array of ", shape_text(shape), " is beyond the limit of 2^",
                  std::countr_zero(kMostElements), " elements");
    }
    size *= std::max<std::size_t>(length, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : size;
}

void require_memory(std::size_t bytes, const std::string& what) {
  if (bytes <= machine_memory()) return;
  throw Error(what, " needs ", bytes >> 20, " MiB, and this machine has ", machine_memory() >> 20);
}

std::size_t require_memory_for(const Shape& shape, int item_bytes) {
  const std::size_t bytes = checked_size(shape) * item_bytes;
  if (bytes > machine_memory()) require_memory(bytes, concat("an array of ", shape_text(shape)));
  return bytes;
}

std::vector<std::ptrdiff_t> c_order_strides(const Shape& shape, int item_bytes) {
  std::vector<std::ptrdiff_t> strides(shape.size());
  std::ptrdiff_t stride = item_bytes;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= static_cast<std::ptrdiff_t>(shape[axis]);
  }
  return strides;
}

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "a scalar" : indices_text(shape, " x ");
}

Shape indices_of(std::size_t flat, const Shape& shape) {
  Shape indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    indices[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return indices;
}

std::string indices_text(const Shape& indices, std::string_view separator) {
  std::vector<std::string> parts;
  for (const std::size_t index : indices) parts.push_back(concat(index));
  return join(parts, separator);
}

Array transposed(Array array) {
  if (const std::size_t axes = array.shape.size(); axes >= 2) {
    std::swap(array.shape[axes - 1], array.shape[axes - 2]);
    std::swap(array.strides[axes - 1], array.strides[axes - 2]);
  }
  return array;
}

Array with_axis(Array array, std::size_t axis) {
  array.shape.insert(array.shape.begin() + axis, 1);
  array.strides.insert(array.strides.begin() + axis, 0);
  return array;
}

Array broadcast(Array array, const Shape& shape) {
  std::vector<std::ptrdiff_t> strides(shape.size(), 0);
  for (std::size_t back = 1; back <= array.shape.size(); ++back) {
    const std::size_t own = array.shape.size() - back;
    if (array.shape[own] == 1) continue;
    if (back > shape.size() || array.shape[own] != shape[shape.size() - back]) {
      throw Error(array.name, " is ", shape_text(array.shape), ", which does not fit ",
                  shape_text(shape));
    }
    strides[shape.size() - back] = array.strides[own];
  }
  array.shape = shape;
  array.strides = std::move(strides);
  return array;
}

Array in_c_order(const Array& array) {
  ArrayBuilder builder(array.shape, array.format, array.item_bytes);
  if (array.size() > 0) array.copy_rows(0, array.rows(), builder.bytes());
  Array copy = std::move(builder).finish(array.name);
  copy.from_text = array.from_text;
  copy.notes = array.notes;
  copy.printing = array.printing;
  return copy;
}

Array unpacked_nibbles(const Array& array, const std::optional<Format>& format) {
  if (array.format || array.item_bytes != 1 || array.shape.empty()) {
    throw Error(array.name, ": packed 4-bit codes must be an array of uint8");
  }
  Shape shape = array.shape;
  shape.back() *= 2;
  ArrayBuilder result(shape, format, 1);
  std::vector<Code> pairs(array.size() == 0 ? 0 : array.columns());
  char* target = result.bytes();
  for (std::size_t row = 0; row < array.rows() && !pairs.empty(); ++row) {
    array.read(row, 0, pairs);
    for (const Code pair : pairs) {
      *target++ = static_cast<char>(pair & 15);
      *target++ = static_cast<char>(pair >> 4);
    }
  }
  return std::move(result).finish(array.name);
}

}  // namespace mmalab
