// A matrix of codes, each in the fewest whole bytes that hold it.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>

#include "model/formats/format.h"

namespace mmalab {

// 1, 2, 4 or 8.
int code_bytes(const Format& format);
class Keep;

// A handle: copies, transposes and parts share their codes. Codes are in the host's byte order.
class Matrix {
 public:
  Matrix() = default;
  // Row-major, with every code 0. Throws Error if there is not enough memory.
  Matrix(std::size_t rows, std::size_t cols, const Format& format);
  // Over the caller's memory, which must outlive every copy. Strides are in bytes, and may be zero
  // or negative. gemm() never writes to its inputs.
  static Matrix view(const void* data, int bytes, std::size_t rows, std::size_t cols,
                     std::ptrdiff_t row_stride, std::ptrdiff_t col_stride);

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  int bytes() const { return bytes_; }
  std::byte* data() const { return data_; }
  std::ptrdiff_t row_stride() const { return row_stride_; }
  std::ptrdiff_t col_stride() const { return col_stride_; }

  Code at(std::size_t row, std::size_t col) const {
    const std::byte* from = address(row, col);
    if (bytes_ == 2) return load<std::uint16_t>(from);
    if (bytes_ == 1) return load<std::uint8_t>(from);
    return bytes_ == 4 ? load<std::uint32_t>(from) : load<std::uint64_t>(from);
  }
  void set(std::size_t row, std::size_t col, Code code) {
    std::byte* to = address(row, col);
    if (bytes_ == 4) return store<std::uint32_t>(to, code);
    if (bytes_ == 2) return store<std::uint16_t>(to, code);
    return bytes_ == 1 ? store<std::uint8_t>(to, code) : store<std::uint64_t>(to, code);
  }
  // Sets every code, row by row.
  void assign(std::span<const Code> codes);

  Matrix transposed() const;
  Matrix part(std::size_t first_row, std::size_t first_col, std::size_t rows,
              std::size_t cols) const;

  // The same shape and the same codes.
  bool operator==(const Matrix& other) const;

  std::shared_ptr<Keep> keep;  // set only if the codes will never change; see keep.h

 private:
  std::byte* address(std::size_t row, std::size_t col) const {
    return data_ + static_cast<std::ptrdiff_t>(row) * row_stride_ +
           static_cast<std::ptrdiff_t>(col) * col_stride_;
  }
  template <typename Word>
  static Code load(const std::byte* from) {
    Word word;
    std::memcpy(&word, from, sizeof word);
    return word;
  }
  template <typename Word>
  static void store(std::byte* to, Code code) {
    const auto word = static_cast<Word>(code);
    std::memcpy(to, &word, sizeof word);
  }

  std::shared_ptr<void> owner_;
  std::byte* data_ = nullptr;
  int bytes_ = 1;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::ptrdiff_t row_stride_ = 0;
  std::ptrdiff_t col_stride_ = 0;
};

}  // namespace mmalab
