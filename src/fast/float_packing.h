// From a strip's doubles to a FloatStrip, for the target being compiled.
#if defined(MMALAB_FAST_FLOAT_PACKING_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_FLOAT_PACKING_H
#undef MMALAB_FAST_FLOAT_PACKING_H
#else
#define MMALAB_FAST_FLOAT_PACKING_H
#endif

#include <algorithm>

#include "fast/float_kernel.h"
#include "fast/float_lanes.h"

#if MMALAB_FLOAT_TIERS
HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

// Stores the low byte of each lane of two vectors, which hold no more, for
// BlockOperands::byte_sums.
HWY_INLINE void store_bytes(Ints first, Ints second, bool is_a, std::int16_t* to) {
  const Ints low = is_a ? hn::ConcatEven(kInts, second, first) : first;
  const Ints high = is_a ? hn::ConcatOdd(kInts, second, first) : second;
  const Ints once = low | (is_a ? hn::ShiftLeft<8>(high) : hn::ShiftLeft<16>(high));
  const Ints twice = once | (is_a ? hn::ShiftLeft<16>(once) : hn::ShiftLeft<8>(once));
  hn::Store(hn::BitCast(kShorts, twice), kShorts, to);
}

inline void pack_floats(const double* values, const double* weights, std::size_t count, bool is_a,
                        FloatStrip& strip) {
  const std::size_t padded = (count + kTileCols - 1) / kTileCols * kTileCols;
  strip.values.resize(padded);
  strip.lowest_place.reset();
  float* narrow = strip.values.data();
  if (weights == nullptr) {
    for (std::size_t i = 0; i < padded; i += kFloatLanes) {
      hn::Store(load_narrowed(values + i), kFloats, narrow + i);
    }
    return;
  }
  strip.exponents.resize(padded);
  Reals least = reals(INFINITY);
  Reals most = reals(0);
  Ints top = ints(0);
  for (std::size_t i = 0; i < padded; i += kFloatLanes) {
    MMALAB_FOR(half, 2) {
      const Reals weight = load(weights + i + half * kLanes);
      least = hn::Min(least, select(weight == reals(0), reals(INFINITY), weight));
      most = larger_power(most, weight);
    }
    const Floats value = load_narrowed(values + i);
    top = hn::Max(top, field_of(value));
    hn::Store(value, kFloats, narrow + i);
  }
  strip.least = hn::GetLane(hn::MinOfLanes(kReals, least));
  strip.most = hn::GetLane(hn::MaxOfLanes(kReals, most));
  strip.top = strip.most > 0 ? std::ilogb(strip.most) : 0;
  if (!hn::AllTrue(kInts, top < field(255)) ||
      strip.most > std::ldexp(strip.least, FloatStrip::kExponentSpan)) {
    strip.most = INFINITY;
    return;
  }
  const Ints bias = ints(FloatStrip::kTopExponent - kFloatBias - strip.top);
  std::int16_t* exponents = strip.exponents.data();
  for (std::size_t i = 0; i < padded; i += 2 * kFloatLanes) {
    Ints halves[2];
    MMALAB_FOR(half, 2) {
      const Ints weight = as_ints(load_narrowed(weights + i + half * kFloatLanes));
      halves[half] =
          hn::IfThenZeroElse(weight == ints(0), hn::ShiftRight<kFloatFracBits>(weight) + bias);
    }
    store_bytes(halves[0], halves[1], is_a, exponents + i);
  }
}

inline void mark_places(bool is_a, FloatStrip& strip) {
  const std::size_t count = strip.values.size();
  const float* values = strip.values.data();
  Ints top = ints(0);
  for (std::size_t i = 0; i < count; i += kFloatLanes) {
    top = hn::Max(top, field_of(hn::Load(kFloats, values + i)));
  }
  const int top_field = hn::GetLane(hn::MaxOfLanes(kInts, top)) >> kFloatFracBits;
  const int highest = top_field > 0 ? top_field - kFloatBias : 0;
  const int lowest = highest - FloatStrip::kPlaceSpan;
  const Ints bias = ints(2 * kFloatBias + kFloatFracBits + lowest);
  strip.exponents.reserve(2 * count);
  strip.exponents.resize(2 * count);
  std::int16_t* places = strip.exponents.data() + count;
  Ints trouble = ints(0);  // in the sign bit
  for (std::size_t i = 0; i < count; i += 2 * kFloatLanes) {
    Ints halves[2];
    MMALAB_FOR(half, 2) {
      const Floats value = hn::Load(kFloats, values + i + half * kFloatLanes);
      const Ints significand = as_ints(value) | field(1);
      const Floats last_bit = hn::ConvertTo(kFloats, significand & hn::Neg(significand));
      const Ints place = select(value == hn::Zero(kFloats), ints(FloatStrip::kNoPlace),
                                hn::ShiftRight<kFloatFracBits>(as_ints(last_bit)) +
                                    hn::ShiftRight<kFloatFracBits>(field_of(value)) - bias);
      trouble |= place;
      halves[half] = place | (hn::ShiftRight<24>(as_ints(value)) & ints(0x80));
    }
    store_bytes(halves[0], halves[1], is_a, places + i);
  }
  if (hn::AllFalse(kInts, trouble < ints(0))) strip.lowest_place = lowest;
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
