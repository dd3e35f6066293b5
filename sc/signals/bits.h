// An unsigned bit vector whose width is chosen at elaboration: sc_uint<W> with W at run time.
//
// The operators are SystemVerilog's, on operands of one width, so `+` wraps and `<<` loses the top.
// Up to 64 bits live in a machine word, and more in an sc_bv_base.
#pragma once

#include <algorithm>
#include <string>

#include "sc/signals/wide_bits.h"

// Each operation is a few instructions and a call that is seldom made, which compilers misjudge.
#define MMALAB_INLINE [[gnu::always_inline]] inline

namespace mmalab::sc {

class Bits {
 public:
  // width'(value), for a width of at least 1.
  MMALAB_INLINE explicit Bits(int width = 1, std::uint64_t value = 0)
      : word_(is_wide(width) ? wide::slice(Storage{value, kWordBits}, 0, width)
                             : value & mask(width)),
        width_(width) {}
  // vector[low +: width]
  Bits(const sc_dt::sc_bv_base& vector, int low, int width)
      : word_(wide::slice(vector, low, width)), width_(width) {}

  MMALAB_INLINE Bits(const Bits& x)
      : word_(x.is_wide() ? wide::slice(x.storage(), 0, x.width_) : x.word_), width_(x.width_) {}
  MMALAB_INLINE Bits(Bits&& x) noexcept : word_(x.word_), width_(x.width_) {
    x.word_ = 0;
    x.width_ = 1;
  }
  // At the same width the value stays where it is, which a trace file relies on.
  MMALAB_INLINE Bits& operator=(const Bits& x) {  // NOLINT(bugprone-unhandled-self-assignment)
    word_ = is_wide() || x.is_wide() ? wide::assign(storage(), x.storage()) : x.word_;
    width_ = x.width_;
    return *this;
  }
  MMALAB_INLINE ~Bits() {
    if (is_wide()) wide::release(storage());
  }

  // `count` ones at the bottom of `width` bits; the count may be negative or beyond the width.
  MMALAB_INLINE static Bits low_ones(int width, int count) {
    if (is_wide(width)) return Storage{wide::low_ones(width, count), width};
    const int ones = count < 0 ? 0 : count > width ? width : count;
    return Storage{(std::uint64_t{ones < kWordBits} << (ones & (kWordBits - 1))) - 1, width};
  }

  MMALAB_INLINE int width() const { return width_; }
  // The 64 bits from `low` up. Beyond the top, here and below, there are zeros.
  MMALAB_INLINE std::uint64_t word(int low = 0) const {
    return is_wide() ? wide::window(storage(), low) : low < kWordBits ? word_ >> low : 0;
  }
  MMALAB_INLINE bool operator[](int index) const { return (word(index) & 1) != 0; }
  MMALAB_INLINE bool msb() const { return (*this)[width() - 1]; }
  MMALAB_INLINE bool any() const { return is_wide() ? wide::any(storage()) : word_ != 0; }

  // x[low +: count]
  MMALAB_INLINE Bits slice(int low, int count) const {
    if (is_wide(count)) return Storage{wide::slice(storage(), low, count), count};
    return Storage{word(low) & mask(count), count};
  }
  // count'(x) and count'($signed(x))
  MMALAB_INLINE Bits resized(int count) const { return slice(0, count); }
  MMALAB_INLINE Bits sign_extended(int count) const {
    const Bits sign = Bits(count, 1) << (width() - 1);
    return (resized(count) ^ sign) + -sign;
  }
  // {x, zeros'b0}
  MMALAB_INLINE Bits padded(int zeros) const { return resized(width() + zeros) << zeros; }
  // x & {width{enable}}
  MMALAB_INLINE Bits gated(bool enable) const {
    if (is_wide()) return with_word(wide::slice(storage(), enable ? 0 : width(), width()));
    return with_word(word_ & (0 - static_cast<std::uint64_t>(enable)));
  }

  MMALAB_INLINE Bits operator<<(int distance) const {
    if (is_wide()) return with_word(wide::slice(storage(), -distance, width()));
    return with_word(distance < kWordBits ? word_ << distance & mask(width()) : 0);
  }
  MMALAB_INLINE Bits operator>>(int distance) const {
    return with_word(is_wide() ? wide::slice(storage(), distance, width()) : word(distance));
  }
  MMALAB_INLINE Bits operator&(const Bits& y) const {
    return is_wide() ? logic(wide::Gate::kAnd, y) : with_word(word_ & y.word_);
  }
  MMALAB_INLINE Bits operator|(const Bits& y) const {
    return is_wide() ? logic(wide::Gate::kOr, y) : with_word(word_ | y.word_);
  }
  MMALAB_INLINE Bits operator^(const Bits& y) const {
    return is_wide() ? logic(wide::Gate::kXor, y) : with_word(word_ ^ y.word_);
  }
  MMALAB_INLINE Bits operator~() const { return *this ^ low_ones(width(), width()); }
  MMALAB_INLINE Bits operator+(const Bits& y) const {
    if (is_wide()) return with_word(wide::sum(storage(), y.storage()));
    return with_word((word_ + y.word_) & mask(width()));
  }
  MMALAB_INLINE Bits operator-() const { return ~*this + Bits(width(), 1); }
  MMALAB_INLINE bool operator==(const Bits& y) const {
    return width() == y.width() && !(*this ^ y).any();
  }

  // select ? x : y, without a branch: data is too random for the host to predict.
  MMALAB_INLINE friend Bits mux(bool select, const Bits& x, const Bits& y) {
    if (x.is_wide()) {
      const Storage chosen{select ? x.word_ : y.word_, x.width_};
      return x.with_word(wide::slice(chosen, 0, x.width_));
    }
    const std::uint64_t difference = x.word_ ^ y.word_;
    return x.with_word(y.word_ ^ (difference & (0 - static_cast<std::uint64_t>(select))));
  }

  // Takes the value and keeps its own width. False if the value does not fit.
  MMALAB_INLINE bool load(const Bits& value) {
    if (is_wide() || value.is_wide()) return load_wide(value.storage());
    word_ = value.word_ & mask(width());
    return word_ == value.word_;
  }

  // vector[low +: width()] = x
  void store(sc_dt::sc_bv_base& vector, int low) const;

  friend std::ostream& operator<<(std::ostream& stream, const Bits& bits);
  friend void sc_trace(sc_core::sc_trace_file* file, const Bits& bits, const std::string& name);

 private:
  using Storage = wide::Storage;
  static constexpr int kWordBits = wide::kWordBits;

  MMALAB_INLINE Bits(Storage owned) : word_(owned.word), width_(owned.width) {}
  MMALAB_INLINE Storage storage() const { return {word_, width_}; }

  MMALAB_INLINE static std::uint64_t mask(int count) {
    return ~std::uint64_t{0} >> (kWordBits - count);
  }
  MMALAB_INLINE static bool is_wide(int count) {
    return __builtin_expect(count > kWordBits, 0) != 0;
  }
  MMALAB_INLINE bool is_wide() const { return is_wide(width()); }
  MMALAB_INLINE Bits with_word(std::uint64_t value) const { return Storage{value, width()}; }
  MMALAB_INLINE Bits logic(wide::Gate gate, const Bits& y) const {
    return with_word(wide::logic(storage(), gate, y.storage()));
  }
  bool load_wide(Storage value);

  std::uint64_t word_;
  int width_;
};

// How many bits hold the unsigned `largest`; at least 1.
int unsigned_bits(int largest);

}  // namespace mmalab::sc
