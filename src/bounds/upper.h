#pragma once

#include <map>

#include "vectors/values/real.h"

namespace mmalab {

inline Real power_of_two(int exponent) {
  return Real::of(1, exponent);
}

// An upper limit of something that is not negative. Its arithmetic rounds up.
class Upper {
 public:
  Upper() = default;
  Upper(const Real& value) : value_(value.rounded_up(53)) {}

  const Real& value() const { return value_; }
  bool is_zero() const { return value_.is_zero(); }

  friend Upper operator+(const Upper& x, const Upper& y) { return x.value_ + y.value_; }
  friend Upper operator*(const Upper& x, const Upper& y) { return x.value_ * y.value_; }
  friend bool operator<(const Upper& x, const Upper& y) { return x.value_ < y.value_; }
  Upper& operator+=(const Upper& other) { return *this = *this + other; }
  void raise_to(const Upper& other) {
    if (*this < other) *this = other;
  }

 private:
  Real value_;
};

// An error, by the name of the block or step that causes each share.
struct Losses {
  std::map<std::string, Upper> shares;

  void add(const std::string& cause, const Upper& share) {
    if (!share.is_zero()) shares[cause] += share;
  }
  void add(const Losses& other, const Upper& times) {
    for (const auto& [cause, share] : other.shares) add(cause, share * times);
  }
  Upper total() const {
    Upper sum;
    for (const auto& entry : shares) sum += entry.second;
    return sum;
  }
};

}  // namespace mmalab
