// An unsigned bit vector whose width is chosen at elaboration: sc_uint<W> with W at run time.
//
// The operators are SystemVerilog's, on operands of one width, so `+` wraps and `<<` loses the top.
// Up to 64 bits live in a machine word, and more in an sc_bv_base.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "sc/signals/wide_bits.h"

// Each operation is a few instructions and a call that is seldom made, which compilers misjudge.
#define MMALAB_INLINE [[gnu::always_inline]] inline

namespace mmalab::sc {

class Bits {
 public:
  // width'(value), for a width of at least 1.
  MMALAB_INLINE explicit Bits(int width = 1, std::uint64_t value = 0)
      : bits_(is_wide(width) ? wide::slice(Storage{value, kWordBits}, 0, width)
                             : Storage{value & mask(width), width}) {}
  // vector[low +: width]
  Bits(const sc_dt::sc_bv_base& vector, int low, int width)
      : bits_(wide::slice(vector, low, width)) {}

  MMALAB_INLINE Bits(const Bits& x)
      : bits_(x.is_wide() ? wide::slice(x.bits_, 0, x.width()) : x.bits_) {}
  MMALAB_INLINE Bits(Bits&& x) noexcept : bits_(std::exchange(x.bits_, {0, 1})) {}
  // At the same width the value stays where it is, which a trace file relies on.
  MMALAB_INLINE Bits& operator=(const Bits& x) {  // NOLINT(bugprone-unhandled-self-assignment)
    bits_ = is_wide(std::max(width(), x.width())) ? wide::assign(bits_, x.bits_) : x.bits_;
    return *this;
  }
  MMALAB_INLINE ~Bits() {
    if (is_wide()) wide::release(bits_);
  }

  // `count` ones at the bottom of `width` bits; the count may be negative or beyond the width.
  MMALAB_INLINE static Bits low_ones(int width, int count) {
    if (is_wide(width)) return wide::low_ones(width, count);
    const int ones = std::clamp(count, 0, width);
    return Storage{(std::uint64_t{ones < kWordBits} << (ones & (kWordBits - 1))) - 1, width};
  }

  MMALAB_INLINE int width() const { return bits_.width; }
  // The 64 bits from `low` up. Beyond the top, here and below, there are zeros.
  MMALAB_INLINE std::uint64_t word(int low = 0) const {
    return is_wide() ? wide::window(bits_, low) : low < kWordBits ? bits_.word >> low : 0;
  }
  MMALAB_INLINE bool operator[](int index) const { return (word(index) & 1) != 0; }
  MMALAB_INLINE bool msb() const { return (*this)[width() - 1]; }
  MMALAB_INLINE bool any() const { return is_wide() ? wide::any(bits_) : bits_.word != 0; }

  // x[low +: count]
  MMALAB_INLINE Bits slice(int low, int count) const {
    if (is_wide(count)) return wide::slice(bits_, low, count);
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
    if (is_wide()) return wide::slice(bits_, enable ? 0 : width(), width());
    return with_word(bits_.word & (0 - static_cast<std::uint64_t>(enable)));
  }

  MMALAB_INLINE Bits operator<<(int distance) const {
    if (is_wide()) return wide::slice(bits_, -distance, width());
    return with_word(distance < kWordBits ? bits_.word << distance & mask(width()) : 0);
  }
  MMALAB_INLINE Bits operator>>(int distance) const {
    return is_wide() ? wide::slice(bits_, distance, width()) : with_word(word(distance));
  }
  MMALAB_INLINE Bits operator&(const Bits& y) const {
    return is_wide() ? logic(wide::Gate::kAnd, y) : with_word(bits_.word & y.bits_.word);
  }
  MMALAB_INLINE Bits operator|(const Bits& y) const {
    return is_wide() ? logic(wide::Gate::kOr, y) : with_word(bits_.word | y.bits_.word);
  }
  MMALAB_INLINE Bits operator^(const Bits& y) const {
    return is_wide() ? logic(wide::Gate::kXor, y) : with_word(bits_.word ^ y.bits_.word);
  }
  MMALAB_INLINE Bits operator~() const { return *this ^ low_ones(width(), width()); }
  MMALAB_INLINE Bits operator+(const Bits& y) const {
    if (is_wide()) return wide::sum(bits_, y.bits_);
    return with_word((bits_.word + y.bits_.word) & mask(width()));
  }
  MMALAB_INLINE Bits operator-() const { return ~*this + Bits(width(), 1); }
  MMALAB_INLINE bool operator==(const Bits& y) const {
    return width() == y.width() && !(*this ^ y).any();
  }

  // select ? x : y, without a branch: data is too random for the host to predict.
  MMALAB_INLINE friend Bits mux(bool select, const Bits& x, const Bits& y) {
    if (x.is_wide()) return select ? x : y;
    const std::uint64_t difference = x.bits_.word ^ y.bits_.word;
    return x.with_word(y.bits_.word ^ (difference & (0 - static_cast<std::uint64_t>(select))));
  }

  // Takes the value and keeps its own width. False if the value does not fit.
  MMALAB_INLINE bool load(const Bits& value) {
    if (is_wide(std::max(width(), value.width()))) return load_wide(value.bits_);
    bits_.word = value.bits_.word & mask(width());
    return bits_.word == value.bits_.word;
  }

  // vector[low +: width()] = x
  void store(sc_dt::sc_bv_base& vector, int low) const;

  friend std::ostream& operator<<(std::ostream& stream, const Bits& bits);
  friend void sc_trace(sc_core::sc_trace_file* file, const Bits& bits, const std::string& name);

 private:
  using Storage = wide::Storage;
  static constexpr int kWordBits = wide::kWordBits;

  MMALAB_INLINE Bits(Storage storage) : bits_(storage) {}

  MMALAB_INLINE static std::uint64_t mask(int count) {
    return ~std::uint64_t{0} >> (kWordBits - count);
  }
  MMALAB_INLINE static bool is_wide(int count) {
    return __builtin_expect(count > kWordBits, 0) != 0;
  }
  MMALAB_INLINE bool is_wide() const { return is_wide(width()); }
  MMALAB_INLINE Bits with_word(std::uint64_t value) const { return Storage{value, width()}; }
  MMALAB_INLINE Bits logic(wide::Gate gate, const Bits& y) const {
    return wide::logic(bits_, gate, y.bits_);
  }
  bool load_wide(Storage value);

  Storage bits_;
};

// How many bits hold the unsigned `largest`; at least 1.
int unsigned_bits(int largest);

}  // namespace mmalab::sc
