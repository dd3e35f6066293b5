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
// A vector of bytes serves two vectors of columns in two rows.
inline constexpr int kBytesPerRows = kFloatsPerRow / 2;
// The rows whose sums and scales fit the registers.
inline constexpr int kRowsAtOnce = kFloatsPerRow > 2 ? 1 : kTileRows;
// The pairs of rows whose sums alone fit the registers.
inline constexpr int kRowPairs = kFloatsPerRow > 2 ? 1 : 2;

// Where byte `byte` of each 32 bits of vector v belongs in a tile, for the rows from `row` on.
constexpr int place_of_byte(int row, int v, int byte) {
  return (row + byte % 2) * kTileCols + (2 * v + byte / 2) * kFloatLanes;
}

// Evenly spaced lanes of a pair of strips.
struct BlockOperands {
  const float* a;
  const float* b;
  const std::int16_t* a_exponents;
  const std::int16_t* b_exponents;
  std::ptrdiff_t step = 1;
  int rows = kTileRows;
  int exponent_bias = 0;  // from the sum of two exponents' bytes to an fp32's field
  // From the exponents to the places, and from a common exponent's field to the window's last
  // place.
  std::ptrdiff_t to_a_places = 0;
  std::ptrdiff_t to_b_places = 0;
  int place_bias = 0;

  HWY_INLINE BlockOperands from(std::ptrdiff_t lane, std::ptrdiff_t new_step = 1) const {
    BlockOperands later = *this;
    later.a += lane * kTileRows;
    later.b += lane * kTileCols;
    later.a_exponents += lane * kTileRows;
    later.b_exponents += lane * kTileCols;
    later.step = new_step;
    return later;
  }
  HWY_INLINE BlockOperands after(std::ptrdiff_t lanes) const { return from(lanes * step, step); }

  // The sums of a's and b's bytes, for vector v of rows `row` and `row + 1`.
  HWY_INLINE Bytes byte_sums(int row, int v) const {
    std::int32_t both_rows = 0;
    hwy::CopyBytes<4>(a_exponents + row, &both_rows);
    return hn::BitCast(kBytes, ints(both_rows)) +
           hn::BitCast(kBytes, hn::Load(kShorts, b_exponents + 2 * v * kFloatLanes));
  }
};

// The largest exponent of each output's products, as an fp32's exponent field.
template <int kRun>
HWY_INLINE void find_exponents(const BlockOperands& block, int count, int floor,
                               std::int32_t* fields) {
  for (int row = 0; row < kTileRows; row += 2 * kRowPairs) {
    Bytes largest[kRowPairs][kBytesPerRows];
    MMALAB_FOR(pair, kRowPairs) MMALAB_FOR(v, kBytesPerRows) largest[pair][v] = bytes(0);
    int k = 0;
    do {
      MMALAB_FOR(i, kRun) MMALAB_FOR(pair, kRowPairs) MMALAB_FOR(v, kBytesPerRows) {
        largest[pair][v] =
            hn::Max(largest[pair][v], block.after(k).after(i).byte_sums(row + 2 * pair, v));
      }
    } while ((k += kRun) < count);
    MMALAB_FOR(pair, kRowPairs) MMALAB_FOR(v, kBytesPerRows) {
      // Only two operands that both have an exponent reach bit 7.
      const auto has_exponent = hn::RebindMask(
          kBytes, hn::BitCast(kSignedBytes, largest[pair][v]) < hn::Zero(kSignedBytes));
      const Bytes own =
          hn::IfThenElseZero(has_exponent, largest[pair][v] + bytes(block.exponent_bias));
      const Ints four = as_ints(hn::Max(own, bytes(floor + kFloatBias)));
      const Ints each[4] = {hn::ShiftLeft<23>(four), hn::ShiftLeft<15>(four),
                            hn::ShiftLeft<7>(four), hn::ShiftRight<1>(four)};
      MMALAB_FOR(byte, 4) {
        hn::Store(each[byte] & field(255), kInts, fields + place_of_byte(row + 2 * pair, v, byte));
      }
    }
  }
}

// Aligns and adds the products of as many rows as the arrays have vectors for. count > 0.
template <int kRun, int kVectors>
HWY_INLINE void add_products(BlockOperands lanes, int count, int first_row,
                             const Floats (&scale)[kVectors], Ints (&sum)[kVectors]) {
  do {
    MMALAB_FOR(i, kRun) MMALAB_FOR(v, kVectors) {
      const BlockOperands lane = lanes.after(i);
      const Floats a = hn::Set(kFloats, lane.a[first_row + v / kFloatsPerRow]);
      const Floats b = hn::Load(kFloats, lane.b + v % kFloatsPerRow * kFloatLanes);
      sum[v] += truncated(a * b * scale[v]);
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

// How a sum becomes a result: by the conversion to fp32 and the kernel's cut_bits, or by a cut or a
// rounding to a grid after it. The last two need the processor to round toward zero.
enum class Finish { kFp32, kCut, kNearest };

HWY_INLINE Ints least_normal_field(const FloatKernel& kernel) {
  return field(std::max(kernel.min_exponent, -100) + kFloatBias);
}

// On the results' grid. `top` gathers the exponents that could overflow it.
template <Finish kFinish>
HWY_INLINE Floats on_grid(const FloatKernel& kernel, Floats x, Ints& top) {
  if constexpr (kFinish == Finish::kFp32) return x & as_floats(ints(-(1 << kernel.cut_bits)));
  const Ints power = hn::Max(field_of(x), least_normal_field(kernel));
  top = hn::Max(top, power);
  const Floats units = x * scale_for(kernel.frac_bits, power);
  return hn::MulAdd(kFinish == Finish::kCut ? hn::Trunc(units) : hn::Round(units),
                    as_floats(power - field(kernel.frac_bits)), hn::Zero(kFloats));
}

HWY_INLINE bool fits_grid(const FloatKernel& kernel, Ints top) {
  return hn::AllTrue(kInts, top < field(kernel.max_exponent + kFloatBias));
}

// The processor must round toward zero.
HWY_INLINE Floats converted_to_odd(Ints x) {
  const Floats cut = hn::ConvertTo(kFloats, x);
  return as_floats(as_ints(cut) | hn::IfThenZeroElse(truncated(cut) == x, ints(1)));
}

// sum * unit on the results' grid.
template <Finish kFinish>
HWY_INLINE Floats finished(const FloatKernel& kernel, Ints sum, Floats unit, Ints& top) {
  const Floats whole =
      kFinish == Finish::kNearest ? converted_to_odd(sum) : hn::ConvertTo(kFloats, sum);
  return on_grid<kFinish>(kernel, whole * unit, top);
}

// The common exponent of c and of products whose own is at `fields`.
template <Finish kFinish>
HWY_INLINE Ints exponent_with(const FloatKernel& kernel, Floats c, const std::int32_t* fields) {
  Ints own = field_of(c);
  if constexpr (kFinish != Finish::kFp32) {
    own = hn::IfThenZeroElse(own == ints(0), hn::Max(own, least_normal_field(kernel)));
  }
  return hn::Max(own, hn::Load(kInts, fields));
}

// With kIsShort the block is one run, too short to overflow, which spares the loops' upkeep.
// With a kRun of 1 it takes one row at a time, which suits a tile that has no more.
template <int kRun, bool kIsShort, Finish kFinish>
HWY_INLINE bool fused_block(const FloatKernel& kernel, const BlockOperands& block,
                            std::int32_t* fields, const float* c, float* d) {
  const int lanes = kIsShort ? kRun : kernel.lanes;
  const int safe_lanes = kIsShort ? kRun : kernel.safe_lanes;

  constexpr int kRows = kRun > 1 ? kRowsAtOnce : 1;
  constexpr int kVectors = kRows * kFloatsPerRow;
  Ints trouble = ints(0);  // in the sign bit
  Ints top = ints(0);
  for (int row = 0; row < block.rows; row += kRows) {
    const int first = row * kTileCols;
    Ints exponent[kVectors];
    Floats scale[kVectors];
    Ints sum[kVectors];
    MMALAB_FOR(v, kVectors) {
      const Floats addend = hn::Load(kFloats, c + first + v * kFloatLanes);
      exponent[v] = exponent_with<kFinish>(kernel, addend, fields + first + v * kFloatLanes);
      scale[v] = scale_for(kernel.window, exponent[v]);
      sum[v] = truncated(addend * scale[v]);
    }
    // A sum that starts below 2^30 and gains less than 2^31 has not wrapped if it ends below 2^30.
    int k = 0;
    do {
      add_products<kRun>(block.from(k), std::min(safe_lanes, lanes - k), row, scale, sum);
      if constexpr (!kIsShort) MMALAB_FOR(v, kVectors) trouble |= headroom(sum[v]);
    } while ((k += safe_lanes) < lanes);
    MMALAB_FOR(v, kVectors) {
      const Floats unit = as_floats(exponent[v] - field(kernel.window));
      hn::Store(finished<kFinish>(kernel, sum[v], unit, top), kFloats, d + first + v * kFloatLanes);
    }
  }
  return hn::AllFalse(kInts, trouble < ints(0)) &&
         (kFinish == Finish::kFp32 || fits_grid(kernel, top));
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
  const Ints addend = hn::IfThenZeroElse(exponent - c_exponent > c_drop, floored(c * c_scale));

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
