#include "sc/signals/bits.h"

#include <bit>

#include "support/text.h"

namespace mmalab::sc {
namespace {

constexpr int kDigitBits = 32;  // of sc_bv_base's words

std::uint64_t window_of(const sc_dt::sc_bv_base& vector, int low) {
  const auto digit = [&](int i) -> std::uint64_t {
    return i >= 0 && i < vector.size() ? vector.get_word(i) : 0;
  };
  const int offset = low & (kDigitBits - 1);
  const int first = (low - offset) / kDigitBits;
  const std::uint64_t two_digits = digit(first) | digit(first + 1) << kDigitBits;
  return offset == 0 ? two_digits : two_digits >> offset | digit(first + 2) << (64 - offset);
}

}  // namespace

template <typename WordAt>
Bits Bits::from_words(int width, WordAt word_at) {
  if (width <= kWordBits) return {Narrow{}, width, word_at(0) & mask(width)};
  Bits bits(Narrow{}, width, 0);
  bits.wide_ = std::make_unique<sc_dt::sc_bv_base>(width);
  sc_dt::sc_bv_base& vector = *bits.wide_;
  for (int i = 0; i < vector.size(); i += 2) {
    const std::uint64_t word = word_at(i * kDigitBits);
    vector.set_word(i, static_cast<sc_dt::sc_digit>(word));
    if (i + 1 < vector.size()) vector.set_word(i + 1, word >> kDigitBits);
  }
  vector.clean_tail();
  return bits;
}

Bits::Bits(const sc_dt::sc_bv_base& vector, int low, int width)
    : Bits(from_words(width, [&](int at) { return window_of(vector, low + at); })) {}

void Bits::store(sc_dt::sc_bv_base& vector, int low) const {
  for (int done = 0; done < width_;) {
    const int index = (low + done) / kDigitBits;
    const int offset = (low + done) % kDigitBits;
    const int count = std::min(kDigitBits - offset, width_ - done);
    const std::uint64_t field = mask(count) << offset;
    vector.set_word(index, (vector.get_word(index) & ~field) | (window(done) << offset & field));
    done += count;
  }
}

std::uint64_t Bits::window(int low) const {
  if (is_wide()) return window_of(*wide_, low);
  if (low <= -kWordBits || low >= kWordBits) return 0;
  return low < 0 ? word_ << -low : word_ >> low;
}

Bits Bits::wide_value(int width, std::uint64_t value) {
  return from_words(width, [&](int low) { return low == 0 ? value : 0; });
}

Bits Bits::wide_low_ones(int width, int count) {
  return from_words(width, [&](int low) { return low_ones_word(count - low); });
}

Bits Bits::wide_slice(int low, int width) const {
  return from_words(width, [&](int at) { return window(low + at); });
}

Bits Bits::wide_logic(const Bits& y, Gate gate) const {
  return from_words(width_, [&](int low) {
    const std::uint64_t left = window(low);
    const std::uint64_t right = y.window(low);
    return gate == Gate::kAnd ? left & right : gate == Gate::kOr ? left | right : left ^ right;
  });
}

Bits Bits::wide_sum(const Bits& y) const {
  bool carry = false;
  return from_words(width_, [&](int low) {
    const std::uint64_t left = window(low);
    const std::uint64_t sum = left + y.window(low) + (carry ? 1 : 0);
    carry = carry ? sum <= left : sum < left;
    return sum;
  });
}

bool Bits::wide_any() const {
  for (int i = 0; i < wide_->size(); ++i) {
    if (wide_->get_word(i) != 0) return true;
  }
  return false;
}

bool Bits::wide_load(const Bits& value) {
  if (value.width_ == width_) {
    *this = value;
    return true;
  }
  *this = value.resized(width_);
  return value.width_ < width_ || !value.slice(width_, value.width_ - width_).any();
}

void Bits::copy_wide(const Bits& other) {
  if (wide_ && wide_->length() == width_) {
    *wide_ = *other.wide_;
  } else {
    wide_ = std::make_unique<sc_dt::sc_bv_base>(*other.wide_);
  }
}

std::ostream& operator<<(std::ostream& stream, const Bits& bits) {
  std::string digits;
  for (int low = 0; low < bits.width_; low += Bits::kWordBits) {
    digits.insert(0, to_hex(bits.window(low), std::min(bits.width_ - low, Bits::kWordBits)));
  }
  return stream << concat(bits.width_, "'h", digits);
}

void sc_trace(sc_core::sc_trace_file* file, const Bits& bits, const std::string& name) {
  if (bits.is_wide()) {
    sc_core::sc_trace(file, *bits.wide_, name);
  } else {
    sc_core::sc_trace(file, bits.word_, name, bits.width_);
  }
}

int unsigned_bits(int largest) {
  return std::max(static_cast<int>(std::bit_width(static_cast<unsigned>(std::max(largest, 0)))), 1);
}

}  // namespace mmalab::sc
