// Blocks whose products add up in an fp32, by one fused multiply-add each, for the target being
// compiled. Their functions are like those of float_blocks.h, but always take all rows of a tile.
#if defined(MMALAB_FAST_FLOAT_FMA_BLOCKS_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_FLOAT_FMA_BLOCKS_H
#undef MMALAB_FAST_FLOAT_FMA_BLOCKS_H
#else
#define MMALAB_FAST_FLOAT_FMA_BLOCKS_H
#endif

#include "fast/float_blocks.h"

#if MMALAB_FLOAT_TIERS
HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

// The vectors of the rows that are taken at once, in a tile's order.
inline constexpr int kVectorsAtOnce = 2 * kRowPairs * kFloatsPerRow;

HWY_INLINE void multiply_add_lane(const BlockOperands& block, std::ptrdiff_t k, int first_row,
                                  Floats (&sums)[kVectorsAtOnce]) {
  MMALAB_FOR(i, kVectorsAtOnce) {
    sums[i] = hn::MulAdd(
        hn::Set(kFloats, block.a[k * kTileRows + first_row + i / kFloatsPerRow]),
        hn::Load(kFloats, block.b + k * kTileCols + i % kFloatsPerRow * kFloatLanes), sums[i]);
  }
}

// Sets a tile to `start`, if there is one, plus `count` lanes of products.
HWY_INLINE void multiply_add(const BlockOperands& block, int count, const float* start,
                             float* tile) {
  for (int row = 0; row < kTileRows; row += 2 * kRowPairs) {
    Floats sums[kVectorsAtOnce];
    MMALAB_FOR(i, kVectorsAtOnce) {
      const int at = row * kTileCols + i * kFloatLanes;
      sums[i] = start != nullptr ? hn::Load(kFloats, start + at) : hn::Zero(kFloats);
    }
    HWY_UNROLL(2)
    for (int k = 0; k < count; ++k) multiply_add_lane(block, k, row, sums);
    MMALAB_FOR(i, kVectorsAtOnce)
    hn::Store(sums[i], kFloats, tile + row * kTileCols + i * kFloatLanes);
  }
}

// 1.5 * 2^23 times the window's last place, which is then its own.
HWY_INLINE Ints carrier_for(int window, Ints exponent) {
  return exponent + ints(((kFloatFracBits - window) << kFloatFracBits) + (1 << 22));
}

// A fused block with a narrow window. Adding a product to the carrier, toward zero, rounds it down.
// That is one unit too low if the product is negative and has a bit below the window. The place of
// a product's lowest bit is the sum of its factors', so 8-bit lanes can count those products.
template <int kRun, Finish kFinish>
HWY_INLINE bool narrow_block(const FloatKernel& kernel, const BlockOperands& block,
                             std::int32_t* fields, const float* c, float* d) {
  BlockOperands places = block;
  places.a_exponents += block.to_a_places;
  places.b_exponents += block.to_b_places;
  Ints top = ints(0);
  for (int row = 0; row < kTileRows; row += 2 * kRowPairs) {
    const int first = row * kTileCols;
    Floats sums[kVectorsAtOnce];
    MMALAB_FOR(i, kVectorsAtOnce) {
      const int at = first + i * kFloatLanes;
      const Floats addend = hn::Load(kFloats, c + at);
      const Ints exponent = exponent_with<kFinish>(kernel, addend, fields + at);
      hn::Store(exponent, kInts, fields + at);
      sums[i] = as_floats(carrier_for(kernel.window, exponent) +
                          truncated(addend * scale_for(kernel.window, exponent)));
    }
    Bytes limit[kRowPairs][kBytesPerRows];
    Bytes count[kRowPairs][kBytesPerRows];
    MMALAB_FOR(pair, kRowPairs) MMALAB_FOR(v, kBytesPerRows) {
      Ints each[4];
      MMALAB_FOR(byte, 4)
      each[byte] = hn::Load(kInts, fields + first + place_of_byte(2 * pair, v, byte));
      const Ints four = hn::ShiftRight<23>(each[0]) | hn::ShiftRight<15>(each[1]) |
                        hn::ShiftRight<7>(each[2]) | hn::ShiftLeft<1>(each[3]);
      const Bytes last_place = hn::SaturatedSub(hn::BitCast(kBytes, four), bytes(block.place_bias));
      limit[pair][v] = hn::Min(last_place, bytes(FloatStrip::kNoPlace)) | bytes(0x80);
      count[pair][v] = bytes(0);
    }
    int k = 0;
    do {
      MMALAB_FOR(i, kRun) {
        multiply_add_lane(block, k + i, row, sums);
        MMALAB_FOR(pair, kRowPairs) MMALAB_FOR(v, kBytesPerRows) {
          const Bytes place = places.after(k).after(i).byte_sums(row + 2 * pair, v);
          count[pair][v] = count_below(count[pair][v], place, limit[pair][v]);
        }
      }
    } while ((k += kRun) < kernel.lanes);
    MMALAB_FOR(pair, kRowPairs) MMALAB_FOR(v, kBytesPerRows) {
      const Ints four = as_ints(count[pair][v]);
      const Ints each[4] = {four, hn::ShiftRight<8>(four), hn::ShiftRight<16>(four),
                            hn::ShiftRight<24>(four)};
      MMALAB_FOR(byte, 4) {
        const int at = place_of_byte(2 * pair, v, byte);
        const Ints carried = as_ints(sums[at / kFloatLanes]) + (each[byte] & ints(255));
        const Ints carrier = carrier_for(kernel.window, hn::Load(kInts, fields + first + at));
        hn::Store(on_grid<kFinish>(kernel, as_floats(carried) - as_floats(carrier), top), kFloats,
                  d + first + at);
      }
    }
  }
  return kFinish == Finish::kFp32 || fits_grid(kernel, top);
}

// The groups' sums are few, so they are aligned and added as doubles, in a window of any width.
HWY_INLINE bool exact_groups_block(const FloatKernel& kernel, const BlockOperands& block,
                                   const float* c, float* d) {
  HWY_ALIGN std::int32_t fields[kTileSize];
  find_exponents<4>(block, kernel.lanes, kernel.floor, fields);
  HWY_ALIGN float weights[kTileSize];
  for (int at = 0; at < block.rows * kTileCols; at += kFloatLanes) {
    const Ints exponent =
        exponent_with<Finish::kFp32>(kernel, hn::Load(kFloats, c + at), fields + at);
    hn::Store(as_floats(exponent), kFloats, weights + at);
  }
  HWY_ALIGN float sums[FloatKernel::kMostGroups][kTileSize];
  const int count = kernel.lanes / kernel.groups;
  for (int group = 0; group < kernel.groups; ++group) {
    multiply_add(block.from(group * count), count, nullptr, sums[group]);
  }
  const Reals window = reals(static_cast<double>(std::int64_t{1} << kernel.window));
  for (int first = 0; first < block.rows * kTileCols; first += 4 * kLanes) {
    Reals scale[4];
    Reals sum[4];
    MMALAB_FOR(v, 4) {
      scale[v] = divide_powers(window, load_widened(weights + first + v * kLanes));
      sum[v] = hn::Trunc(load_widened(c + first + v * kLanes) * scale[v]);
    }
    for (int group = 0; group < kernel.groups; ++group) MMALAB_FOR(v, 4) {
        sum[v] += hn::Trunc(load_widened(sums[group] + first + v * kLanes) * scale[v]);
      }
    MMALAB_FOR(v, 4) {
      const Reals total = hn::MulAdd(sum[v], divide_powers(reals(1), scale[v]), reals(0));
      hn::Store(hn::DemoteTo(kHalfFloats, total), kHalfFloats, d + first + v * kLanes);
    }
  }
  return true;
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
