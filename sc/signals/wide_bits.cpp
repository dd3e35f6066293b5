#include "sc/signals/wide_bits.h"

#include "sc/signals/bits.h"

namespace mmalab::sc::wide {
namespace {

constexpr int kDigitBits = 32;  // of sc_bv_base's words

std::uint64_t window_of(const sc_dt::sc_bv_base& vector, int low) {
  const auto digit = [&](int i) -> std::uint64_t {
    return i >= 0 && i < vector.size() ? vector.get_word(i) : 0;
  };
  const int offset = low & (kDigitBits - 1);
  const int first = (low - offset) / kDigitBits;
  const std::uint64_t two_digits = digit(first) | digit(first + 1) << kDigitBits;
  return offset == 0 ? two_digits : two_digits >> offset | digit(first + 2) << (kWordBits - offset);
}

// `word_at(low)` gives the 64 bits from `low` up.
template <typename WordAt>
std::uint64_t from_words(int width, WordAt word_at) {
  if (width <= kWordBits) return word_at(0) & Bits::low_ones(kWordBits, width).word();
  auto* vector = new sc_dt::sc_bv_base(width);
  for (int i = 0; i < vector->size(); i += 2) {
    const std::uint64_t word = word_at(i * kDigitBits);
    vector->set_word(i, static_cast<sc_dt::sc_digit>(word));
    if (i + 1 < vector->size()) vector->set_word(i + 1, word >> kDigitBits);
  }
  vector->clean_tail();
  return reinterpret_cast<std::uintptr_t>(vector);
}

}  // namespace

std::uint64_t window(Storage x, int low) {
  if (x.width > kWordBits) return window_of(x.vector(), low);
  if (low <= -kWordBits || low >= kWordBits) return 0;
  return low < 0 ? x.word << -low : x.word >> low;
}

bool any(Storage x) {
  for (int low = 0; low < x.width; low += kWordBits) {
    if (window(x, low) != 0) return true;
  }
  return false;
}

std::uint64_t slice(Storage x, int low, int width) {
  return from_words(width, [&](int at) { return window(x, low + at); });
}

std::uint64_t slice(const sc_dt::sc_bv_base& vector, int low, int width) {
  return from_words(width, [&](int at) { return window_of(vector, low + at); });
}

std::uint64_t low_ones(int width, int count) {
  return from_words(width, [&](int low) { return Bits::low_ones(kWordBits, count - low).word(); });
}

std::uint64_t logic(Storage x, Gate gate, Storage y) {
  return from_words(x.width, [&](int low) {
    const std::uint64_t left = window(x, low);
    const std::uint64_t right = window(y, low);
    return gate == Gate::kAnd ? left & right : gate == Gate::kOr ? left | right : left ^ right;
  });
}

std::uint64_t sum(Storage x, Storage y) {
  bool carry = false;
  return from_words(x.width, [&](int low) {
    const std::uint64_t left = window(x, low);
    const std::uint64_t total = left + window(y, low) + (carry ? 1 : 0);
    carry = carry ? total <= left : total < left;
    return total;
  });
}

std::uint64_t assign(Storage target, Storage source) {
  if (target.width == source.width) {
    target.vector() = source.vector();
    return target.word;
  }
  if (target.width > kWordBits) release(target);
  return slice(source, 0, source.width);
}

void release(Storage x) {
  delete &x.vector();
}

}  // namespace mmalab::sc::wide
