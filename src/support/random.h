// Counter-based randomness: a value depends on the seed and a position, and on nothing else.
#pragma once

#include <cstdint>

namespace mmalab {

// The SplitMix64 step (Steele, Lea and Flood): a bijection with good avalanche.
constexpr std::uint64_t mix_bits(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// 64 random bits for a seed and any number of coordinates.
template <typename... Coordinates>
constexpr std::uint64_t random_at(std::uint64_t seed, Coordinates... coordinates) {
  std::uint64_t state = mix_bits(seed);
  ((state = mix_bits(state ^ static_cast<std::uint64_t>(coordinates))), ...);
  return state;
}

// The sequence of draws that belongs to one position. The sampling is ours because the standard
// library's distributions differ between implementations.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, std::uint64_t position) : key_(random_at(seed, position)) {}

  std::uint64_t next() { return mix_bits(key_ ^ mix_bits(counter_++)); }
  // 0 <= count <= 64.
  std::uint64_t bits(int count) { return count == 0 ? 0 : next() >> (64 - count); }
  // Both ends included. The modulo's bias is below 2^-32.
  int between(int low, int high) {
    const auto span = static_cast<std::uint64_t>(std::int64_t{high} - low + 1);
    return static_cast<int>(low + static_cast<std::int64_t>(next() % span));
  }
  bool one_in(int count) { return between(1, count) == 1; }

  template <typename List>
  const auto& pick(const List& list) {
    return list[static_cast<std::size_t>(between(0, static_cast<int>(list.size()) - 1))];
  }

 private:
  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

}  // namespace mmalab
