// An unsigned bit vector whose width is chosen at elaboration: sc_uint<W> with W at run time.
//
// The operators are SystemVerilog's, on operands of one width, so `+` wraps and `<<` loses the top.
// Up to 64 bits live in a machine word, and more in an sc_bv_base.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <systemc>

namespace mmalab::sc {

class Bits {
 public:
  // width'(value), for a width of at least 1.
  explicit Bits(int width = 1, std::uint64_t value = 0) : word_(value), width_(width) {
    if (is_wide()) {
      *this = wide_value(width, value);
    } else {
      word_ &= mask(width);
    }
  }
  // vector[low +: width]
  Bits(const sc_dt::sc_bv_base& vector, int low, int width);

  Bits(const Bits& other) : word_(other.word_), width_(other.width_) {
    if (is_wide()) copy_wide(other);
  }
  Bits(Bits&&) = default;
  // At the same width the value stays where it is, which a trace file relies on.
  Bits& operator=(const Bits& other) {
    word_ = other.word_;
    width_ = other.width_;
    if (is_wide()) copy_wide(other);
    return *this;
  }
  ~Bits() = default;

  // `count` ones at the bottom of `width` bits; the count may be negative or beyond the width.
  static Bits low_ones(int width, int count) {
    if (width > kWordBits) return wide_low_ones(width, count);
    return Bits(width, low_ones_word(count));
  }

  int width() const { return width_; }
  // Bits 64 * index and up.
  std::uint64_t word(int index = 0) const {
    return is_wide() || index != 0 ? window(index * kWordBits) : word_;
  }
  // A bit beyond the top is 0.
  bool operator[](int index) const {
    return ((is_wide() || index >= kWordBits ? window(index) : word_ >> index) & 1) != 0;
  }
  bool msb() const { return (*this)[width_ - 1]; }
  bool any() const { return is_wide() ? wide_any() : word_ != 0; }

  // x[low +: width], with zeros beyond the top.
  Bits slice(int low, int width) const {
    if (is_wide() || width > kWordBits) return wide_slice(low, width);
    return Bits(width, low < kWordBits ? word_ >> low : 0);
  }
  // width'(x) and width'($signed(x))
  Bits resized(int width) const { return slice(0, width); }
  Bits sign_extended(int width) const {
    return resized(width) | (~low_ones(width, width_)).gated(msb());
  }
  // {x, zeros'b0}
  Bits padded(int zeros) const { return resized(width_ + zeros) << zeros; }
  // x & {width{enable}}
  Bits gated(bool enable) const {
    if (is_wide()) return enable ? *this : Bits(width_);
    return with_word(word_ & (0 - static_cast<std::uint64_t>(enable)));
  }

  Bits operator<<(int distance) const {
    if (is_wide()) return wide_slice(-distance, width_);
    return with_word(distance < kWordBits ? word_ << distance & mask(width_) : 0);
  }
  Bits operator>>(int distance) const {
    if (is_wide()) return wide_slice(distance, width_);
    return with_word(distance < kWordBits ? word_ >> distance : 0);
  }
  Bits operator&(const Bits& y) const {
    return is_wide() ? wide_logic(y, Gate::kAnd) : with_word(word_ & y.word_);
  }
  Bits operator|(const Bits& y) const {
    return is_wide() ? wide_logic(y, Gate::kOr) : with_word(word_ | y.word_);
  }
  Bits operator^(const Bits& y) const {
    return is_wide() ? wide_logic(y, Gate::kXor) : with_word(word_ ^ y.word_);
  }
  Bits operator~() const { return *this ^ low_ones(width_, width_); }
  Bits operator+(const Bits& y) const {
    return is_wide() ? wide_sum(y) : with_word((word_ + y.word_) & mask(width_));
  }
  Bits operator-() const { return ~*this + Bits(width_, 1); }
  bool operator==(const Bits& y) const {
    return width_ == y.width_ && (is_wide() ? !(*this ^ y).any() : word_ == y.word_);
  }

  // select ? x : y, without a branch: data is too random for the host to predict.
  friend Bits mux(bool select, const Bits& x, const Bits& y) {
    if (x.is_wide()) return select ? x : y;
    return y ^ (x ^ y).gated(select);
  }

  // Takes the value and keeps its own width. False if the value does not fit.
  bool load(const Bits& value) {
    if (is_wide() || value.is_wide()) return wide_load(value);
    word_ = value.word_ & mask(width_);
    return word_ == value.word_;
  }

  // vector[low +: width()] = x
  void store(sc_dt::sc_bv_base& vector, int low) const;

  friend std::ostream& operator<<(std::ostream& stream, const Bits& bits);
  friend void sc_trace(sc_core::sc_trace_file* file, const Bits& bits, const std::string& name);

 private:
  static constexpr int kWordBits = 64;
  enum class Gate { kAnd, kOr, kXor };
  struct Narrow {};

  Bits(Narrow /*tag*/, int width, std::uint64_t word) : word_(word), width_(width) {}

  static std::uint64_t mask(int width) { return ~std::uint64_t{0} >> (kWordBits - width); }
  static std::uint64_t low_ones_word(int count) {
    const int clamped = std::clamp(count, 0, kWordBits);
    return (std::uint64_t{clamped < kWordBits} << clamped % kWordBits) - 1;
  }
  bool is_wide() const { return __builtin_expect(width_ > kWordBits, 0) != 0; }
  Bits with_word(std::uint64_t word) const { return {Narrow{}, width_, word}; }

  // The 64 bits from `low` up, with zeros beyond either end.
  std::uint64_t window(int low) const;
  // `word_at(low)` gives the 64 bits from `low` up.
  template <typename WordAt>
  static Bits from_words(int width, WordAt word_at);

  static Bits wide_value(int width, std::uint64_t value);
  static Bits wide_low_ones(int width, int count);
  Bits wide_slice(int low, int width) const;
  Bits wide_logic(const Bits& y, Gate gate) const;
  Bits wide_sum(const Bits& y) const;
  bool wide_any() const;
  bool wide_load(const Bits& value);
  void copy_wide(const Bits& other);

  std::uint64_t word_;
  int width_;
  std::unique_ptr<sc_dt::sc_bv_base> wide_;
};

// How many bits hold the unsigned `largest`; at least 1.
int unsigned_bits(int largest);

}  // namespace mmalab::sc
