#include "matrix/arrays/matrix.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace mmalab {

int code_bytes(const Format& format) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(format.bits() + 7) / 8));
}

Matrix::Matrix(std::size_t rows, std::size_t cols, const Format& format)
    : bytes_(code_bytes(format)), rows_(rows), cols_(cols), col_stride_(bytes_) {
  std::size_t count = 0;
  void* memory = __builtin_mul_overflow(rows, cols, &count)
                     ? nullptr
                     : std::calloc(std::max<std::size_t>(count, 1), bytes_);
  if (memory == nullptr) {
    throw Error("there is not enough memory for a ", rows, " x ", cols, " matrix of ", format.name);
  }
  owner_ = std::shared_ptr<void>(memory, std::free);
  data_ = static_cast<std::byte*>(memory);
  row_stride_ = static_cast<std::ptrdiff_t>(cols * bytes_);
}

Matrix Matrix::view(const void* data, int bytes, std::size_t rows, std::size_t cols,
                    std::ptrdiff_t row_stride, std::ptrdiff_t col_stride) {
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8) {
    throw Error("a code has 1, 2, 4 or 8 bytes, not ", bytes);
  }
  Matrix matrix;
  matrix.data_ = static_cast<std::byte*>(const_cast<void*>(data));
  matrix.bytes_ = bytes;
  matrix.rows_ = rows;
  matrix.cols_ = cols;
  matrix.row_stride_ = row_stride;
  matrix.col_stride_ = col_stride;
  return matrix;
}

void Matrix::assign(std::span<const Code> codes) {
  // A copy, which the compiler knows that no store changes.
  Matrix to = view(data_, bytes_, rows_, cols_, row_stride_, col_stride_);
  for (std::size_t row = 0; row < to.rows_; ++row) {
    for (std::size_t col = 0; col < to.cols_; ++col) to.set(row, col, codes[row * to.cols_ + col]);
  }
}

Matrix Matrix::transposed() const {
  Matrix matrix = *this;
  std::swap(matrix.rows_, matrix.cols_);
  std::swap(matrix.row_stride_, matrix.col_stride_);
  return matrix;
}

Matrix Matrix::part(std::size_t first_row, std::size_t first_col, std::size_t rows,
                    std::size_t cols) const {
  if (first_row > rows_ || rows > rows_ - first_row || first_col > cols_ ||
      cols > cols_ - first_col) {
    throw std::out_of_range("a part that lies outside its matrix");
  }
  Matrix matrix = *this;
  matrix.data_ = address(first_row, first_col);
  matrix.rows_ = rows;
  matrix.cols_ = cols;
  return matrix;
}

bool Matrix::operator==(const Matrix& other) const {
  if (rows_ != other.rows_ || cols_ != other.cols_) return false;
  for (std::size_t row = 0; row < rows_; ++row) {
    for (std::size_t col = 0; col < cols_; ++col) {
      if (at(row, col) != other.at(row, col)) return false;
    }
  }
  return true;
}

}  // namespace mmalab
