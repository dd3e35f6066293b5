// The shapes that all tiers of `fast` work on.
//
// A tile is kTileRows x kTileCols outputs, row by row, one in each SIMD lane. A strip holds the
// operands of a tile's rows (A) or columns (B) for some consecutive blocks, as [block][lane][line]:
// every block has all its N lanes, padded with zeros. The scales follow, as [block][scale][line].
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace mmalab {

inline constexpr int kTileRows = 4;
inline constexpr int kTileCols = 32;
inline constexpr int kTileSize = kTileRows * kTileCols;
// Loops over a strip may run this far past its end.
inline constexpr int kMostSimdLanes = 16;
inline constexpr std::size_t kCacheLineBytes = 64;

template <typename Value>
struct CacheLineAllocator {
  using value_type = Value;
  static constexpr std::align_val_t kAlignment{kCacheLineBytes};

  CacheLineAllocator() = default;
  template <typename Other>
  CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}
  bool operator==(const CacheLineAllocator&) const = default;

  Value* allocate(std::size_t count) {
    return static_cast<Value*>(::operator new(count * sizeof(Value), kAlignment));
  }
  void deallocate(Value* values, std::size_t /*count*/) { ::operator delete(values, kAlignment); }
};

template <typename Value>
using AlignedVector = std::vector<Value, CacheLineAllocator<Value>>;

}  // namespace mmalab
