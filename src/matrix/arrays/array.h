// Users' arrays, as files and NumPy hold them: any number of axes, any strides, any element type.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "matrix/arrays/matrix.h"
#include "matrix/arrays/printing.h"
#include "model/formats/format.h"

namespace mmalab {

using Shape = std::vector<std::size_t>;

inline constexpr std::size_t kMostElements = std::size_t{1} << 32;
inline constexpr std::size_t kMostAxes = 32;

// A view of elements in the host's byte order. Copies share the elements.
struct Array {
  std::string name;              // for messages
  std::optional<Format> format;  // nothing for raw codes, which the unit gives a meaning
  int item_bytes = 1;            // 1, 2, 4 or 8
  Shape shape;
  std::vector<std::ptrdiff_t> strides;  // in bytes
  const char* data = nullptr;
  std::shared_ptr<const void> owner;  // null if the caller keeps the elements alive
  bool from_text = false;             // its format, fp64, was nobody's choice
  std::vector<std::string> notes;     // what the reader decided, for the user to check
  std::optional<Printing> printing;   // of numbers from text
  std::shared_ptr<Keep> keep;         // set only if the elements will never change; see keep.h

  std::size_t size() const;
  // A row runs along the last axis; rows count through the other axes in C order.
  std::size_t columns() const { return shape.empty() ? 1 : shape.back(); }
  std::size_t rows() const;
  // Elements `first` to `first + codes.size()` of a row.
  void read(std::size_t row, std::size_t first, std::span<Code> codes) const;
  // Whole rows, side by side as they would lie in C order.
  void copy_rows(std::size_t first, std::size_t count, char* target) const;
  bool is_in_c_order() const;
  Code at(std::size_t row, std::size_t column) const;
  // Such as "A.npy[2, 5]".
  std::string element_name(std::size_t row, std::size_t column) const;
};

// A new array in C order, full of zero codes, and the means to fill it.
class ArrayBuilder {
 public:
  // Throws Error for a shape beyond the limits or the machine's memory.
  ArrayBuilder(const Shape& shape, std::optional<Format> format, int item_bytes);
  ArrayBuilder(const Shape& shape, const Format& format);

  void write(std::size_t first, std::span<const Code> codes);
  void set(std::size_t index, Code code) { write(index, {&code, 1}); }
  char* bytes() { return bytes_; }
  Array finish(std::string name) &&;

 private:
  Array array_;
  char* bytes_;
};

// The number of elements. Throws Error beyond the limits.
std::size_t checked_size(const Shape& shape);
// Throws Error if `bytes` are more than the machine has.
void require_memory(std::size_t bytes, const std::string& what);
// The same for an array, whose bytes it returns.
std::size_t require_memory_for(const Shape& shape, int item_bytes);

std::vector<std::ptrdiff_t> c_order_strides(const Shape& shape, int item_bytes);
// Such as "3 x 4", or "a scalar".
std::string shape_text(const Shape& shape);
// The indices of the element that is number `flat` in C order.
Shape indices_of(std::size_t flat, const Shape& shape);
// Such as "2, 5".
std::string indices_text(const Shape& indices, std::string_view separator = ", ");

// With the last two axes swapped; fewer axes stay as they are.
Array transposed(Array array);
// With a new axis of length 1 before `axis`.
Array with_axis(Array array, std::size_t axis);
// Repeats axes as NumPy does. Throws Error if the array does not fit `shape`.
Array broadcast(Array array, const Shape& shape);
// A copy.
Array in_c_order(const Array& array);
// Each byte as two 4-bit codes along the last axis, the low half first.
Array unpacked_nibbles(const Array& array, const std::optional<Format>& format);

}  // namespace mmalab
