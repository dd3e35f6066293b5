// The slow half of Bits: values of any width, 64 bits at a time.
#pragma once

#include <cstdint>
#include <systemc>

namespace mmalab::sc::wide {

inline constexpr int kWordBits = 64;

// What a Bits is made of. It travels in two registers, so a call on the slow path costs the fast
// one nothing.
struct Storage {
  std::uint64_t word;  // the value or, beyond kWordBits, the address of an sc_bv_base
  int width;

  sc_dt::sc_bv_base& vector() const {
    return *reinterpret_cast<sc_dt::sc_bv_base*>(word);  // NOLINT(performance-no-int-to-ptr)
  }
};

enum class Gate { kAnd, kOr, kXor };

// The 64 bits from `low` up, with zeros beyond either end.
std::uint64_t window(Storage x, int low);
bool any(Storage x);

// Each gives the `word` of a new value, which the caller owns.
std::uint64_t slice(Storage x, int low, int width);
std::uint64_t slice(const sc_dt::sc_bv_base& vector, int low, int width);
std::uint64_t low_ones(int width, int count);
std::uint64_t logic(Storage x, Gate gate, Storage y);
std::uint64_t sum(Storage x, Storage y);

// A copy of `source` in place of `target`: at the same address, if the widths are equal.
std::uint64_t assign(Storage target, Storage source);
void release(Storage x);

}  // namespace mmalab::sc::wide
