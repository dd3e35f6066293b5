#include "matrix/arrays/keep.h"

namespace mmalab {

std::shared_ptr<void> Keep::find(const Slot& slot) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(slot);
  return found == entries_.end() ? nullptr : found->second;
}

void Keep::put(const Slot& slot, std::shared_ptr<void> entry) {
  const std::lock_guard lock(mutex_);
  entries_[slot].swap(entry);  // the old one is freed outside the lock
}

std::vector<std::ptrdiff_t> view_numbers(const Array& array) {
  std::vector<std::ptrdiff_t> numbers{reinterpret_cast<std::ptrdiff_t>(array.data),
                                      array.item_bytes};
  numbers.insert(numbers.end(), array.shape.begin(), array.shape.end());
  numbers.insert(numbers.end(), array.strides.begin(), array.strides.end());
  return numbers;
}

std::vector<std::ptrdiff_t> view_numbers(const Matrix& matrix) {
  return {reinterpret_cast<std::ptrdiff_t>(matrix.data()),
          matrix.bytes(),
          static_cast<std::ptrdiff_t>(matrix.rows()),
          static_cast<std::ptrdiff_t>(matrix.cols()),
          matrix.row_stride(),
          matrix.col_stride()};
}

}  // namespace mmalab
