// The two unsigned integer types that block arithmetic is written over: std::uint64_t where a
// design's derived widths fit, and Wide where they do not. Shifts accept any distance >= 0.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <cstdint>

namespace mmalab {

// The widest wire that a design may have.
inline constexpr int kWidestWire = 8192;

// An unsigned integer of up to kWidestWire bits and a little headroom. It never allocates, and it
// touches only the limbs in use. Growing beyond its capacity throws std::overflow_error.
class Wide {
 public:
  Wide(std::uint64_t value = 0) : size_(value == 0 ? 0 : 1) { limbs_[0] = value; }
  Wide(const Wide& other) : size_(other.size_) {
    std::copy_n(other.limbs_.begin(), size_, limbs_.begin());
  }
  Wide& operator=(const Wide& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    std::copy_n(other.limbs_.begin(), size_, limbs_.begin());
    return *this;
  }

  // Bits 64 * index and up; 0 beyond the top.
  std::uint64_t limb(int index) const { return index < size_ ? limbs_[index] : 0; }

  Wide& operator+=(const Wide& other);
  // Needs *this >= other.
  Wide& operator-=(const Wide& other);
  friend Wide operator+(Wide x, const Wide& y) { return x += y; }
  friend Wide operator-(Wide x, const Wide& y) { return x -= y; }
  friend Wide operator*(const Wide& x, const Wide& y);
  friend std::strong_ordering operator<=>(const Wide& x, const Wide& y);
  friend bool operator==(const Wide& x, const Wide& y) {
    return x.size_ == y.size_ && std::is_eq(x <=> y);
  }

  friend int bit_length(const Wide& x);
  friend Wide shift_left(const Wide& x, int distance);
  friend Wide shift_right(const Wide& x, int distance);
  friend Wide low_bits(const Wide& x, int count);

 private:
  static constexpr int kLimbs = kWidestWire / 64 + 4;

  void grow_to(int size);
  void drop_leading_zeros();

  int size_;
  std::array<std::uint64_t, kLimbs> limbs_;
};

inline int bit_length(std::uint64_t x) {
  return static_cast<int>(std::bit_width(x));
}
inline std::uint64_t shift_left(std::uint64_t x, int distance) {
  return distance < 64 ? x << distance : 0;
}
// Cuts: the bits shifted out are lost.
inline std::uint64_t shift_right(std::uint64_t x, int distance) {
  return distance < 64 ? x >> distance : 0;
}
inline std::uint64_t low_bits(std::uint64_t x, int count) {
  return count < 64 ? x & ((std::uint64_t{1} << count) - 1) : x;
}

inline std::uint64_t low_word(std::uint64_t x) {
  return x;
}
inline std::uint64_t low_word(const Wide& x) {
  return x.limb(0);
}

inline bool bit_at(std::uint64_t x, int index) {
  return (shift_right(x, index) & 1) != 0;
}
inline bool bit_at(const Wide& x, int index) {
  return bit_at(x.limb(index / 64), index % 64);
}

}  // namespace mmalab
