// The packed strips of an operand that many products use, such as a layer's weights.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

#include "fast/float_kernel.h"

namespace mmalab {

// Serves one unit, and any threads. Strips are known by where their codes lie, so those codes and
// their scales must outlive it unchanged, and the lines of a strip must be evenly spaced.
class KeptStrips {
 public:
  using Key = std::array<std::uintptr_t, 8>;

  // Each way of cutting the operand has strips of its own. It keeps no more after so many operands.
  explicit KeptStrips(std::size_t most_operands) : room_(most_operands) {}

  const FloatStrip* find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = strips_.find(key);
    return found != strips_.end() ? &found->second : nullptr;
  }

  // Takes the strip's memory, unless it is full. Returns the strip to use.
  const FloatStrip& keep(const Key& key, FloatStrip& strip, std::size_t operands) {
    const std::lock_guard lock(mutex_);
    if (operands > room_) return strip;
    room_ -= operands;
    return strips_.try_emplace(key, std::move(strip)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<Key, FloatStrip> strips_;
  std::size_t room_;
};

}  // namespace mmalab
