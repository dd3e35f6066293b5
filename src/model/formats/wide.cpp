#include "model/formats/wide.h"

#include <stdexcept>

namespace mmalab {
namespace {

__extension__ using DoubleLimb = unsigned __int128;

}  // namespace

void Wide::grow_to(int size) {
  if (size > kLimbs) throw std::overflow_error("an integer outgrew the widest wire");
  while (size_ < size) limbs_[size_++] = 0;
}

void Wide::drop_leading_zeros() {
  while (size_ > 0 && limbs_[size_ - 1] == 0) --size_;
}

Wide& Wide::operator+=(const Wide& other) {
  grow_to(std::max(size_, other.size_) + 1);
  DoubleLimb carry = 0;
  for (int i = 0; i < size_; ++i) {
    carry += DoubleLimb{limbs_[i]} + other.limb(i);
    limbs_[i] = static_cast<std::uint64_t>(carry);
    carry >>= 64;
  }
  drop_leading_zeros();
  return *this;
}

Wide& Wide::operator-=(const Wide& other) {
  std::uint64_t borrow = 0;
  for (int i = 0; i < size_; ++i) {
    const DoubleLimb difference = DoubleLimb{limbs_[i]} - other.limb(i) - borrow;
    limbs_[i] = static_cast<std::uint64_t>(difference);
    borrow = static_cast<std::uint64_t>(difference >> 127);
  }
  drop_leading_zeros();
  return *this;
}

Wide operator*(const Wide& x, const Wide& y) {
  Wide product;
  product.grow_to(x.size_ + y.size_);
  for (int i = 0; i < x.size_; ++i) {
    DoubleLimb carry = 0;
    for (int j = 0; j < y.size_; ++j) {
      carry += DoubleLimb{x.limbs_[i]} * y.limbs_[j] + product.limbs_[i + j];
      product.limbs_[i + j] = static_cast<std::uint64_t>(carry);
      carry >>= 64;
    }
    product.limbs_[i + y.size_] = static_cast<std::uint64_t>(carry);
  }
  product.drop_leading_zeros();
  return product;
}

std::strong_ordering operator<=>(const Wide& x, const Wide& y) {
  if (x.size_ != y.size_) return x.size_ <=> y.size_;
  for (int i = x.size_ - 1; i >= 0; --i) {
    if (x.limbs_[i] != y.limbs_[i]) return x.limbs_[i] <=> y.limbs_[i];
  }
  return std::strong_ordering::equal;
}

int bit_length(const Wide& x) {
  return x.size_ == 0 ? 0 : 64 * (x.size_ - 1) + bit_length(x.limbs_[x.size_ - 1]);
}

Wide shift_left(const Wide& x, int distance) {
  Wide shifted;
  if (x.size_ == 0) return shifted;
  const int limbs = distance / 64;
  const int bits = distance % 64;
  shifted.grow_to(x.size_ + limbs + 1);
  for (int i = 0; i < x.size_; ++i) {
    shifted.limbs_[i + limbs] |= x.limbs_[i] << bits;
    shifted.limbs_[i + limbs + 1] = shift_right(x.limbs_[i], 64 - bits);
  }
  shifted.drop_leading_zeros();
  return shifted;
}

Wide shift_right(const Wide& x, int distance) {
  const int limbs = distance / 64;
  const int bits = distance % 64;
  Wide shifted;
  shifted.size_ = std::max(x.size_ - limbs, 0);
  for (int i = 0; i < shifted.size_; ++i) {
    shifted.limbs_[i] = x.limbs_[i + limbs] >> bits | shift_left(x.limb(i + limbs + 1), 64 - bits);
  }
  shifted.drop_leading_zeros();
  return shifted;
}

Wide low_bits(const Wide& x, int count) {
  Wide low = x;
  const int top = count / 64;
  if (top >= low.size_) return low;
  low.size_ = top + 1;
  low.limbs_[top] = low_bits(low.limbs_[top], count % 64);
  low.drop_leading_zeros();
  return low;
}

}  // namespace mmalab
