// The short blocks of FloatKernel::Short, as RDNA has them, for the target being compiled. Their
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

HWY_INLINE Ints result_mask(const FloatKernel& kernel) {
  return ints(kernel.keeps_upper_half ? ~0xffff : ~0);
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
      const Floats result = finished<kFinish>(kernel, sum, unit, top) + hn::Zero(kFloats);
      hn::Store(as_floats(as_ints(result) & result_mask(kernel)), kFloats, d + at);
    }
  return hn::AllTrue(kInts, top < field(kernel.max_exponent + kFloatBias));
}

template <int kHalf, Finish kFinish>
HWY_INLINE bool halves_block(const FloatKernel& kernel, const BlockOperands& block, const float* c,
                             float* d) {
  HWY_ALIGN std::int32_t fields[2][kTileSize];
  MMALAB_FOR(half, 2)
  find_exponents<kHalf>(block.from(half * kHalf), kHalf, FloatKernel::kShortFloor, fields[half]);
  Ints top = ints(0);
  for (int row = 0; row < block.rows; ++row) MMALAB_FOR(v, kFloatsPerRow) {
      const int col = v * kFloatLanes;
      const int at = row * kTileCols + col;
      const Floats addend = hn::Load(kFloats, c + at);
      const Ints c_exponent = hn::Max(field_of(addend), least_normal_field(kernel));
      const Ints own[2] = {hn::Load(kInts, fields[0] + at), hn::Load(kInts, fields[1] + at)};
      const Ints exponent =
          hn::Max(c_exponent - field(FloatKernel::kExtraBitsOfC), hn::Max(own[0], own[1]));
      Ints sum =
          hn::IfThenZeroElse(exponent - c_exponent > field(kShortWindow),
                             truncated(hn::Floor(addend * scale_for(kShortWindow, exponent))));
      MMALAB_FOR(half, 2) {
        const Floats scale = scale_for(kShortWindow, own[half]);
        Ints part = ints(0);
        MMALAB_FOR(lane, kHalf)
        part += truncated(hn::Floor(product_at(block, half * kHalf + lane, row, col) * scale));
        sum += shifted_down(part, hn::ShiftRight<kFloatFracBits>(exponent - own[half]));
      }
      const Floats result =
          finished<kFinish>(kernel, sum, as_floats(exponent - field(kShortWindow)), top);
      hn::Store(as_floats(as_ints(result) & result_mask(kernel)), kFloats, d + at);
    }
  return hn::AllTrue(kInts, top < field(kernel.max_exponent + kFloatBias));
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
