// The short blocks that RDNA and processors have, for the target being compiled. Their
// functions are like those of float_blocks.h.
#if defined(MMALAB_FAST_FLOAT_SHORT_BLOCKS_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_FLOAT_SHORT_BLOCKS_H
#undef MMALAB_FAST_FLOAT_SHORT_BLOCKS_H
#else
#define MMALAB_FAST_FLOAT_SHORT_BLOCKS_H
#endif

#include "fast/float_blocks.h"

#if MMALAB_FLOAT_TIERS
HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

inline constexpr int kShortWindow = FloatKernel::kMergeBits;

HWY_INLINE Floats product_at(const BlockOperands& block, int lane, int row, int col) {
  const BlockOperands operands = block.from(lane);
  return hn::Set(kFloats, operands.a[row]) * hn::Load(kFloats, operands.b + col);
}

// Two products. Every term is multiplied by c's sign, so that the negative ones are those to
// invert.
template <Finish kFinish>
HWY_INLINE bool ones_complement_block(const FloatKernel& kernel, const BlockOperands& block,
                                      const float* c, float* d) {
  HWY_ALIGN std::int32_t fields[kTileSize];
  find_exponents<2>(block, 2, FloatKernel::kShortFloor, fields);
  Ints top = ints(0);
  for (int row = 0; row < block.rows; ++row) MMALAB_FOR(v, kFloatsPerRow) {
      const int col = v * kFloatLanes;
      const int at = row * kTileCols + col;
      const Floats addend = hn::Load(kFloats, c + at);
      const Floats sign = addend & hn::Set(kFloats, -0.0F);
      const Ints largest = hn::Max(field_of(addend) - field(FloatKernel::kExtraBitsOfC),
                                   hn::Load(kInts, fields + at));
      const Ints exponent = hn::Max(largest, field(kernel.floor + kFloatBias));
      const Floats scale = scale_for(kShortWindow, exponent) ^ sign;
      Ints sum = truncated(addend * scale);
      MMALAB_FOR(lane, 2) {
        const Floats term = product_at(block, lane, row, col) * scale;
        sum += truncated(term) + hn::BroadcastSignBit(as_ints(term));
      }
      sum = hn::IfThenZeroElse(largest == field(FloatKernel::kShortFloor + kFloatBias), sum);
      const Floats unit = as_floats(exponent - field(kShortWindow)) ^ sign;
      hn::Store(finished<kFinish>(kernel, sum, unit, top) + hn::Zero(kFloats), kFloats, d + at);
    }
  return fits_grid(kernel, top);
}

// With one half, the other is padding.
template <int kHalf, int kHalves, Finish kFinish>
HWY_INLINE bool halves_block(const FloatKernel& kernel, const BlockOperands& block, const float* c,
                             float* d) {
  HWY_ALIGN std::int32_t fields[kHalves][kTileSize];
  MMALAB_FOR(half, kHalves) {
    find_exponents<kHalf>(block.from(half * kHalf), kHalf, FloatKernel::kShortFloor, fields[half]);
  }
  Ints top = ints(0);
  for (int row = 0; row < block.rows; ++row) MMALAB_FOR(v, kFloatsPerRow) {
      const int col = v * kFloatLanes;
      const int at = row * kTileCols + col;
      const Floats addend = hn::Load(kFloats, c + at);
      const Ints c_exponent = hn::Max(field_of(addend), least_normal_field(kernel));
      const Ints own[2] = {hn::Load(kInts, fields[0] + at),
                           hn::Load(kInts, fields[kHalves - 1] + at)};
      const Ints exponent =
          hn::Max(c_exponent - field(FloatKernel::kExtraBitsOfC), hn::Max(own[0], own[1]));
      Ints sum = hn::IfThenZeroElse(exponent - c_exponent > field(kShortWindow),
                                    floored(addend * scale_for(kShortWindow, exponent)));
      MMALAB_FOR(half, kHalves) {
        const Floats scale = scale_for(kShortWindow, own[half]);
        Ints part = ints(0);
        MMALAB_FOR(lane, kHalf)
        part += floored(product_at(block, half * kHalf + lane, row, col) * scale);
        sum += shifted_down(part, hn::ShiftRight<kFloatFracBits>(exponent - own[half]));
      }
      hn::Store(exponent, kInts, fields[0] + at);
      hn::Store(as_floats(sum), kFloats, d + at);
    }
  // In a loop of its own, or the chain of operations is too long for the processor to overlap.
  for (int row = 0; row < block.rows; ++row) MMALAB_FOR(v, kFloatsPerRow) {
      const int at = row * kTileCols + v * kFloatLanes;
      const Floats unit = as_floats(hn::Load(kInts, fields[0] + at) - field(kShortWindow));
      const Ints sum = as_ints(hn::Load(kFloats, d + at));
      hn::Store(finished<kFinish>(kernel, sum, unit, top), kFloats, d + at);
    }
  return fits_grid(kernel, top);
}

// The processor must round toward zero. Then subtracting the larger term from the sum is exact.
HWY_INLINE Floats sum_to_odd(Floats x, Floats y) {
  const Floats cut = x + y;
  const auto is_exact = hn::And(cut - x == y, cut - y == x);
  return cut | hn::IfThenZeroElse(is_exact, as_floats(ints(1)));
}

// The sum of all products, each rounded to odd in the window, and then itself in fp32.
HWY_INLINE void add_products_to_odd(const FloatKernel& kernel, const BlockOperands& block,
                                    float* sums) {
  HWY_ALIGN std::int32_t fields[kTileSize];
  find_exponents<1>(block, kernel.lanes, kernel.floor, fields);
  for (int row = 0; row < block.rows; row += kRowsAtOnce) {
    constexpr int kVectors = kRowsAtOnce * kFloatsPerRow;
    const auto at = [row](int v) { return row * kTileCols + v * kFloatLanes; };
    Floats scale[kVectors];
    Ints sum[kVectors];
    MMALAB_FOR(v, kVectors) {
      scale[v] = scale_for(kernel.window, hn::Load(kInts, fields + at(v)));
      sum[v] = ints(0);
    }
    for (int lane = 0; lane < kernel.lanes; ++lane) MMALAB_FOR(v, kVectors) {
        const Floats term =
            product_at(block, lane, row + v / kFloatsPerRow, v % kFloatsPerRow * kFloatLanes) *
            scale[v];
        const Ints below = floored(term);
        sum[v] += select(hn::ConvertTo(kFloats, below) == term, below, below | ints(1));
      }
    MMALAB_FOR(v, kVectors) {
      const Floats unit = as_floats(hn::Load(kInts, fields + at(v)) - field(kernel.window));
      hn::Store(converted_to_odd(sum[v]) * unit, kFloats, sums + at(v));
    }
  }
}

HWY_INLINE bool ieee_sums_block(const FloatKernel& kernel, const BlockOperands& block,
                                const float* c, float* d) {
  HWY_ALIGN static constexpr float kZeros[kTileSize] = {};
  HWY_ALIGN float terms[FloatKernel::kMostTerms][kTileSize];
  if (kernel.window > 0) add_products_to_odd(kernel, block, terms[0]);
  for (int lane = 0; lane < kernel.lanes && kernel.window == 0; ++lane) {
    for (int row = 0; row < block.rows; ++row) MMALAB_FOR(v, kFloatsPerRow) {
        const int col = v * kFloatLanes;
        hn::Store(product_at(block, lane, row, col), kFloats, terms[lane] + row * kTileCols + col);
      }
  }
  for (int step = 0; step < kernel.steps; ++step) {
    const int second = kernel.terms[step][1];
    float* x = terms[kernel.terms[step][0]];
    const float* y = second < kernel.lanes ? terms[second] : second == kernel.lanes ? c : kZeros;
    float* sum = step + 1 < kernel.steps ? x : d;
    const bool is_to_odd = kernel.rounding == Rounding::kToOdd && y != kZeros;
    for (int row = 0; row < block.rows; ++row) MMALAB_FOR(v, kFloatsPerRow) {
        const int at = row * kTileCols + v * kFloatLanes;
        const Floats left = hn::Load(kFloats, x + at);
        const Floats right = hn::Load(kFloats, y + at);
        hn::Store(is_to_odd ? sum_to_odd(left, right) : left + right, kFloats, sum + at);
      }
  }
  return true;
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
