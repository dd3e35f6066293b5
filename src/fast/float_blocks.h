// One block of a tile in 32-bit lanes, for the target being compiled. Each block function returns
// false if a sum has left its range, and d is then of no use. Loops take kRun lanes at a time,
// which must divide their count.
#if defined(MMALAB_FAST_FLOAT_BLOCKS_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_FLOAT_BLOCKS_H
#undef MMALAB_FAST_FLOAT_BLOCKS_H
#else
#define MMALAB_FAST_FLOAT_BLOCKS_H
#endif

#include "fast/float_kernel.h"
#include "fast/float_lanes.h"

#if MMALAB_FLOAT_TIERS
HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

// Of an exponent field in the upper half of an fp32.
inline constexpr int kFieldShift = kFloatFracBits - 16;
inline constexpr int kFloatsPerRow = kTileCols / kFloatLanes;

// Evenly spaced lanes of a pair of strips.
struct BlockOperands {
  const float* a;
  const float* b;
  const std::int16_t* a_exponents;
  const std::int16_t* b_exponents;
  std::ptrdiff_t step = 1;
  int rows = kTileRows;

  BlockOperands from(std::ptrdiff_t lane, std::ptrdiff_t new_step = 1) const {
    return {a + lane * kTileRows,
            b + lane * kTileCols,
            a_exponents + 2 * lane * kTileRows,
            b_exponents + lane * kTileCols,
            new_step,
            rows};
  }
  BlockOperands after(std::ptrdiff_t lanes) const { return from(lanes * step, step); }
};

// The largest exponent of each output's products, as an fp32's exponent field.
template <int kRun>
HWY_INLINE void find_exponents(const BlockOperands& block, int count, int floor,
                               std::int32_t* fields) {
  constexpr int kShortLanes = 2 * kFloatLanes;
  constexpr int kVectors = std::min(kTileCols / kShortLanes, 2);
  const Shorts least = hn::Set(kShorts, (floor + kFloatBias) << kFieldShift);
  for (int col = 0; col < kTileCols; col += kVectors * kShortLanes) {
    Shorts largest[kTileRows][kVectors];
    MMALAB_FOR(row, kTileRows) MMALAB_FOR(v, kVectors) largest[row][v] = least;
    for (int k = 0; k < count; k += kRun) MMALAB_FOR(i, kRun) {
        const BlockOperands lane = block.after(k).after(i);
        MMALAB_FOR(row, kTileRows) {
          std::int32_t twice = 0;
          hwy::CopyBytes<4>(lane.a_exponents + 2 * row, &twice);
          MMALAB_FOR(v, kVectors) {
            const Shorts b = hn::Load(kShorts, lane.b_exponents + col + v * kShortLanes);
            largest[row][v] = hn::Max(largest[row][v], hn::BitCast(kShorts, ints(twice)) + b);
          }
        }
      }
    MMALAB_FOR(row, kTileRows) MMALAB_FOR(v, kVectors) {
      std::int32_t* to = fields + row * kTileCols + col + v * kShortLanes;
      hn::Store(hn::ShiftLeft<16>(as_ints(largest[row][v])), kInts, to);
      hn::Store(hn::AndNot(ints(0xffff), as_ints(largest[row][v])), kInts, to + kFloatLanes);
    }
  }
}

// Aligns and adds the products of one row. count > 0.
template <int kRun>
HWY_INLINE void add_products(BlockOperands lanes, int count, int row,
                             const Floats (&scale)[kFloatsPerRow], Ints (&sum)[kFloatsPerRow]) {
  do {
    MMALAB_FOR(i, kRun) {
      const BlockOperands lane = lanes.after(i);
      const Floats a = hn::Set(kFloats, lane.a[row]);
      MMALAB_FOR(v, kFloatsPerRow) {
        sum[v] += truncated(a * hn::Load(kFloats, lane.b + v * kFloatLanes) * scale[v]);
      }
    }
    lanes = lanes.after(kRun);
  } while ((count -= kRun) > 0);
}

// 2^window / 2^exponent, where `exponent` is a field.
HWY_INLINE Floats scale_for(int window, Ints exponent) {
  // In unsigned arithmetic, since the minuend may reach the sign bit.
  const auto minuend = static_cast<std::uint32_t>(2 * kFloatBias + window) << kFloatFracBits;
  return as_floats(ints(static_cast<std::int32_t>(minuend)) - exponent);
}

// Negative unless -2^30 <= sum < 2^30.
HWY_INLINE Ints headroom(Ints sum) {
  return sum + ints(1 << 30);
}

// How a sum becomes a result: by the conversion to fp32 alone, or by a cut or a rounding after it.
// The last two need the processor to round toward zero.
enum class Finish { kFp32, kCut, kNearest };

HWY_INLINE Ints least_normal_field(const FloatKernel& kernel) {
  return field(std::max(kernel.min_exponent, -100) + kFloatBias);
}

// sum * unit on the results' grid. `top` gathers the exponents that could overflow it.
template <Finish kFinish>
HWY_INLINE Floats finished(const FloatKernel& kernel, Ints sum, Floats unit, Ints& top) {
  Floats result = hn::ConvertTo(kFloats, sum);
  if constexpr (kFinish == Finish::kNearest) {
    const Ints sticky = hn::IfThenZeroElse(truncated(result) == sum, ints(1));
    result = as_floats(as_ints(result) | sticky);
  }
  result *= unit;
  if constexpr (kFinish == Finish::kFp32) return result;
  const Ints power = hn::Max(field_of(result), least_normal_field(kernel));
  top = hn::Max(top, power);
  const Floats units = result * scale_for(kernel.frac_bits, power);
  return hn::MulAdd(kFinish == Finish::kCut ? hn::Trunc(units) : hn::Round(units),
                    as_floats(power - field(kernel.frac_bits)), hn::Zero(kFloats));
}

// With kIsShort the block is one run, too short to overflow, which spares the loops' upkeep.
template <int kRun, bool kIsShort, Finish kFinish>
HWY_INLINE bool fused_block(const FloatKernel& kernel, const BlockOperands& block, const float* c,
                            float* d) {
  const int lanes = kIsShort ? kRun : kernel.lanes;
  const int safe_lanes = kIsShort ? kRun : kernel.safe_lanes;
  HWY_ALIGN std::int32_t fields[kTileSize];
  find_exponents<kRun>(block, lanes, kernel.floor, fields);

  const Ints least_normal = least_normal_field(kernel);
  Ints trouble = ints(0);  // in the sign bit
  Ints top = ints(0);
  for (int row = 0; row < block.rows; ++row) {
    const int first = row * kTileCols;
    Ints exponent[kFloatsPerRow];
    Floats scale[kFloatsPerRow];
    Ints sum[kFloatsPerRow];
    MMALAB_FOR(v, kFloatsPerRow) {
      const Floats addend = hn::Load(kFloats, c + first + v * kFloatLanes);
      Ints own = field_of(addend);
      if constexpr (kFinish != Finish::kFp32) {
        own = hn::IfThenZeroElse(own == ints(0), hn::Max(own, least_normal));
      }
      exponent[v] = hn::Max(own, hn::Load(kInts, fields + first + v * kFloatLanes));
      scale[v] = scale_for(kernel.window, exponent[v]);
      sum[v] = truncated(addend * scale[v]);
    }
    // A sum that starts below 2^30 and gains less than 2^31 has not wrapped if it ends below 2^30.
    int k = 0;
    do {
      add_products<kRun>(block.from(k), std::min(safe_lanes, lanes - k), row, scale, sum);
      if constexpr (!kIsShort) MMALAB_FOR(v, kFloatsPerRow) trouble |= headroom(sum[v]);
    } while ((k += safe_lanes) < lanes);
    MMALAB_FOR(v, kFloatsPerRow) {
      const Floats unit = as_floats(exponent[v] - field(kernel.window));
      hn::Store(finished<kFinish>(kernel, sum[v], unit, top), kFloats, d + first + v * kFloatLanes);
    }
  }
  return hn::AllFalse(kInts, trouble < ints(0)) &&
         hn::AllTrue(kInts, top < field(kernel.max_exponent + kFloatBias));
}

// floor(x / 2^distance), for any distance >= 0.
HWY_INLINE Ints shifted_down(Ints x, Ints distance) {
  return x >> hn::Min(distance, ints(31));
}

// Steps 3 and 4 of the grouped wiring. `sum` has kMergeBits below `sum_exponent`, which is a field.
// The total has 8 more and is too wide for a lane, so it is held as two parts that overlap.
HWY_INLINE Floats join_c(Ints sum, Ints sum_exponent, Floats c, Ints c_drop) {
  constexpr int kWindow = FloatKernel::kMergeBits;
  const Ints c_exponent = field_of(c);
  const Ints exponent = hn::Max(sum_exponent, c_exponent);
  // Any c below the window rounds down alike, and a further shift could underflow.
  const Floats c_scale = scale_for(-2, hn::Min(exponent - field(kWindow + 2), c_exponent));
  const Ints addend =
      hn::IfThenZeroElse(exponent - c_exponent > c_drop, truncated(hn::Floor(c * c_scale)));

  const Ints distance = hn::ShiftRight<kFloatFracBits>(exponent - sum_exponent);
  const Ints left = hn::Max(ints(8) - distance, ints(0));
  const Ints high = shifted_down(sum, distance) + addend;
  const Ints low =
      (shifted_down(sum, distance + left - ints(8)) << left) + hn::ShiftLeft<8>(addend);

  // Normalising keeps 32 bits, of which 16 are the low part's.
  const Ints head = hn::ShiftRight<8>(high ^ hn::BroadcastSignBit(high));
  const Ints head_field = hn::ShiftRight<kFloatFracBits>(as_ints(hn::ConvertTo(kFloats, head)));
  const Ints lost = hn::Max(head_field - ints(kFloatBias + 15), ints(0));
  const Ints tail = low & (ints(-1) << lost) & ints(0xffff);
  // Both parts convert exactly, so this addition is the only rounding.
  const Floats total = hn::MulAdd(hn::ConvertTo(kFloats, tail), hn::Set(kFloats, 0x1p-8F),
                                  hn::ConvertTo(kFloats, hn::AndNot(ints(0xff), high)));
  return total * as_floats(exponent - field(kWindow));
}

template <int kRun>
HWY_INLINE bool grouped_block(const FloatKernel& kernel, const BlockOperands& block, const float* c,
                              float* d) {
  HWY_ALIGN std::int32_t fields[FloatKernel::kMostGroups][kTileSize];
  const int count = kernel.lanes / kernel.groups;
  for (int group = 0; group < kernel.groups; ++group) {
    find_exponents<kRun>(block.from(group * kernel.group_step, kernel.lane_step), count,
                         kernel.floor, fields[group]);
  }
  Ints trouble = ints(0);
  for (int row = 0; row < block.rows; ++row) {
    const int first = row * kTileCols;
    Ints exponent[kFloatsPerRow];
    Ints merged[kFloatsPerRow];
    MMALAB_FOR(v, kFloatsPerRow) exponent[v] = merged[v] = ints(0);
    for (int group = 0; group < kernel.groups; ++group) {
      MMALAB_FOR(v, kFloatsPerRow) {
        exponent[v] =
            hn::Max(exponent[v], hn::Load(kInts, fields[group] + first + v * kFloatLanes));
      }
    }
    for (int group = 0; group < kernel.groups; ++group) {
      const std::int32_t* own = fields[group] + first;
      Floats scale[kFloatsPerRow];
      Ints sum[kFloatsPerRow];
      MMALAB_FOR(v, kFloatsPerRow) {
        scale[v] = scale_for(kernel.window, hn::Load(kInts, own + v * kFloatLanes));
        sum[v] = ints(0);
      }
      add_products<kRun>(block.from(group * kernel.group_step, kernel.lane_step), count, row, scale,
                         sum);
      MMALAB_FOR(v, kFloatsPerRow) {
        const Ints gap = exponent[v] - hn::Load(kInts, own + v * kFloatLanes);
        merged[v] += shifted_down(sum[v] << ints(FloatKernel::kMergeBits - kernel.window),
                                  hn::ShiftRight<kFloatFracBits>(gap));
      }
    }
    MMALAB_FOR(v, kFloatsPerRow) {
      const int at = first + v * kFloatLanes;
      trouble |= headroom(merged[v]);
      hn::Store(join_c(merged[v], exponent[v], hn::Load(kFloats, c + at), field(kernel.c_drop)),
                kFloats, d + at);
    }
  }
  return hn::AllFalse(kInts, trouble < ints(0));
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
