// Plain loops without branches. Highway compiles them for each instruction set, and the compiler
// vectorises them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "fast/highway_targets.h"
#include "matrix/arrays/cast_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matrix/arrays/cast_kernels_simd.cpp"
#include "hwy/foreach_target.h"
// After foreach_target.h, since each target includes it anew.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {
namespace {

using Word = std::uint32_t;

constexpr Word kMagnitude = 0x7fffffff;
constexpr Word kInfinity = 0x7f800000;
constexpr int kFracBits = 23;
constexpr int kBias = 127;

template <typename Value>
HWY_INLINE Value load(const void* items, std::size_t index) {
  Value value;
  std::memcpy(&value, static_cast<const char*>(items) + index * sizeof value, sizeof value);
  return value;
}

template <typename Value>
HWY_INLINE void store(Value value, void* items, std::size_t index) {
  std::memcpy(static_cast<char*>(items) + index * sizeof value, &value, sizeof value);
}

HWY_INLINE Word ones_if(bool condition) {
  return Word{0} - Word{condition};
}

template <typename Item>
void widen_items(const Format& format, const char* __restrict codes, std::size_t count,
                 float* __restrict values) {
  const Word padding = format.padding_bits;
  const Word widening = kFracBits - format.frac_bits;
  const Word magnitudes = low_bits(~Code{0}, format.magnitude_bits());
  const Word sign_mask = format.sign_mask();
  const Word largest = format.max_finite_magnitude();
  const Word rebias = static_cast<Word>(kBias - format.bias) << kFracBits;
  // With fp32's bias, the subnormals are fp32's own.
  const Word least_normal = format.bias == kBias ? 0 : Word{1} << format.frac_bits;
  const float least =
      format.bias == kBias ? 0 : std::ldexp(1.0F, 1 - format.bias - format.frac_bits);
  const Word negative_zero_is_nan = ones_if(format.nan_codes == NanCodes::kNegativeZero);
  for (std::size_t i = 0; i < count; ++i) {
    const Word code = load<Item>(codes, i);
    const Word magnitude = code >> padding & magnitudes;
    const Word negative = ones_if((code & sign_mask) != 0);
    const Word small = ones_if(magnitude < least_normal);
    const float subnormal =
        static_cast<float>(static_cast<std::int32_t>(magnitude & small)) * least;
    const Word bits =
        std::bit_cast<Word>(subnormal) | (((magnitude << widening) + rebias) & ~small);
    const Word nan =
        ones_if(magnitude > largest) | (ones_if(magnitude == 0) & negative & negative_zero_is_nan);
    store<Word>(bits | (negative & ~kMagnitude) | nan, values, i);
  }
}

void widen(const Format& format, const char* codes, int bytes, std::size_t count, float* values) {
  if (bytes == 1) widen_items<std::uint8_t>(format, codes, count, values);
  if (bytes == 2) widen_items<std::uint16_t>(format, codes, count, values);
  if (bytes == 4) widen_items<std::uint32_t>(format, codes, count, values);
}

void round_to_odd(const char* __restrict doubles, std::size_t count, float* __restrict values) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto value = load<double>(doubles, i);
    const auto nearest = static_cast<float>(value);
    const auto bits = std::bit_cast<Word>(nearest);
    const Word finite = ones_if((bits & kMagnitude) < kInfinity);
    const Word went_away = Word{std::abs(double{nearest}) > std::abs(value)} & finite;
    store<Word>((bits - went_away) | Word{double{nearest} != value}, values, i);
  }
}

// Into fp32's own sign and exponent, as bf16 and tf32 have them, a normal value or a zero only
// loses its last bits. Returns false, and counts nothing, if there was any other value.
template <typename Item>
bool shorten_items(const Narrowing& to, const char* __restrict floats, std::size_t count,
                   char* __restrict codes, CastCounts& counts) {
  const Format& format = to.format;
  const Word lost_bits = kFracBits - format.frac_bits;
  if (format.bias != kBias || format.magnitude_bits() + lost_bits != 31 ||
      !format.has_negative_zero()) {
    return false;
  }
  const Word padding = format.padding_bits;
  const Word lost = ~(~Word{0} << lost_bits);
  const Word increments = lost & ones_if(to.to_nearest);
  Word most = 0;
  Word below_least = ~Word{0};
  Word rounded = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto bits = load<Word>(floats, i);
    const Word increment = ((lost >> 1) + (bits >> lost_bits & 1)) & increments;
    store(static_cast<Item>((bits + increment) >> lost_bits << padding), codes, i);
    most = std::max(most, bits & kMagnitude);
    below_least = std::min(below_least, (bits & kMagnitude) - 1);
    rounded += std::min(bits & lost, Word{1});
  }
  const bool has_subnormal = below_least < (Word{1} << kFracBits) - 1;
  if (has_subnormal || most >= kInfinity || most > format.max_finite_magnitude() << lost_bits) {
    return false;
  }
  counts.values += count;
  counts.rounded += rounded;
  return true;
}

template <typename Item>
std::size_t narrow_items(const Narrowing& to, const char* __restrict floats, std::size_t count,
                         char* __restrict codes, CastCounts& counts) {
  if (shorten_items<Item>(to, floats, count, codes, counts)) return 0;
  const Format& format = to.format;
  const Word least_exp_biased = format.min_exponent() + kBias;
  const Word most_lost = kFracBits - format.frac_bits + least_exp_biased;
  const Word padding = format.padding_bits;
  const Word hidden = Word{1} << format.frac_bits;
  const Word least_kept = to.flush ? hidden : 1;
  const Word largest = format.max_finite_magnitude();
  const Word sign_mask = format.sign_mask();
  const Word zero_sign_mask = format.has_negative_zero() ? sign_mask : 0;
  const Word taken_bits = format.is_signed ? kMagnitude : ~Word{0};
  const Word to_nearest = ones_if(to.to_nearest);
  const Word above = to.overflowed[0];
  const Word below = to.overflowed[1];
  Word left_out = 0;
  Word changed = 0;
  Word flushed = 0;
  Word overflowed = 0;
  Word subnormal = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto bits = load<Word>(floats, i);
    const bool is_taken = (bits & taken_bits) < kInfinity;
    const Word magnitude = bits & kMagnitude & ones_if(is_taken);
    // Counted from the format's least exponent, a value is its code and some bits too many. A
    // smaller one keeps its hidden bit, and has more bits to lose.
    const Word exp_biased = std::min(std::max(magnitude >> kFracBits, Word{1}), least_exp_biased);
    const Word steps = magnitude - ((exp_biased - 1) << kFracBits);
    const Word lost_bits = std::min(most_lost - exp_biased, Word{31});
    const Word lost = ~(~Word{0} << lost_bits);
    const Word increment = ((lost >> 1) + (steps >> lost_bits & 1)) & lost & to_nearest;
    const Word rounded = (steps + increment) >> lost_bits;

    const Word is_zero = ones_if(rounded < least_kept);
    const Word overflows = ones_if(rounded > largest);
    const Word is_flushed = is_zero & ones_if(magnitude != 0);
    const Word negative = ones_if(bits > kMagnitude);
    const Word finite =
        (((rounded << padding) | (negative & sign_mask)) & ~is_zero) | (negative & zero_sign_mask);
    const Word beyond = (below & negative) | (above & ~negative);
    store(static_cast<Item>((finite & ~overflows) | (beyond & overflows)), codes, i);

    left_out += Word{!is_taken};
    changed -= ones_if((steps & lost) != 0) | is_flushed | overflows;
    flushed -= is_flushed;
    overflowed -= overflows;
    subnormal -= ones_if(rounded < hidden) & ~is_zero & ~overflows;
  }
  counts.values += count - left_out;
  counts.rounded += changed - flushed - overflowed;
  counts.flushed += flushed;
  counts.overflowed += overflowed;
  counts.subnormal += subnormal;
  return left_out;
}

std::size_t narrow(const Narrowing& to, const char* floats, std::size_t count, char* codes,
                   CastCounts& counts) {
  const int bits = to.format.bits();
  if (bits <= 8) return narrow_items<std::uint8_t>(to, floats, count, codes, counts);
  if (bits <= 16) return narrow_items<std::uint16_t>(to, floats, count, codes, counts);
  return narrow_items<std::uint32_t>(to, floats, count, codes, counts);
}

std::size_t to_doubles(const char* __restrict floats, std::size_t count, char* __restrict doubles) {
  Word left_out = 0;
  for (std::size_t i = 0; i < count; ++i) {
    left_out += Word{(load<Word>(floats, i) & kMagnitude) >= kInfinity};
    store(double{load<float>(floats, i)}, doubles, i);
  }
  return left_out;
}

template <typename Item>
Code survey_items(const Format& format, const char* codes, std::size_t count, CastCounts& counts) {
  using Lane = std::conditional_t<sizeof(Item) == 8, Code, Word>;
  const bool is_float = !format.is_integer();
  const Lane padding_bits = format.padding_bits;
  const Lane padding = low_bits(~Code{0}, format.padding_bits);
  const Lane magnitudes = is_float ? low_bits(~Code{0}, format.magnitude_bits()) : 0;
  const Lane subnormals = format.has_zero ? low_bits(~Code{0}, format.frac_bits) : 0;
  const Lane last_number = is_float ? format.max_finite_magnitude() + Code{format.has_infinity} : 0;
  const Lane nan_sign = format.nan_codes == NanCodes::kNegativeZero ? format.sign_mask() : 0;
  Lane all = 0;
  Lane subnormal = 0;
  Lane rounded = 0;
  Lane flushed = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Lane code = load<Item>(codes, i);
    const Lane magnitude = code >> padding_bits & magnitudes;
    const Lane is_cut = (code & padding) != 0;
    all |= code;
    subnormal += Lane{magnitude - 1 < subnormals};
    rounded += is_cut & Lane{magnitude - 1 < last_number};
    flushed += is_cut & Lane{(magnitude | (code & nan_sign)) == 0};
  }
  counts.values += count;
  counts.subnormal += subnormal;
  counts.rounded += rounded;
  counts.flushed += flushed;
  return all;
}

Code survey(const Format& format, const char* codes, int bytes, std::size_t count,
            CastCounts& counts) {
  if (bytes == 1) return survey_items<std::uint8_t>(format, codes, count, counts);
  if (bytes == 2) return survey_items<std::uint16_t>(format, codes, count, counts);
  if (bytes == 4) return survey_items<std::uint32_t>(format, codes, count, counts);
  return survey_items<std::uint64_t>(format, codes, count, counts);
}

// Blocks are too short for the compiler's own vector loops, so these two go in steps of eight.
namespace hn = hwy::HWY_NAMESPACE;

void find_peaks(const float* values, std::size_t count, std::size_t lanes, float* peaks) {
  const hn::CappedTag<float, 8> floats;
  const hn::RebindToSigned<decltype(floats)> integers;
  const std::size_t step = hn::Lanes(floats);
  for (std::size_t i = 0; i < count;) {
    const std::size_t end = std::min(i + lanes, count);
    auto largest = hn::Zero(integers);
    for (; i + step <= end; i += step) {
      largest = hn::Max(largest, hn::BitCast(integers, hn::Abs(hn::LoadU(floats, values + i))));
    }
    Word peak = hn::GetLane(hn::MaxOfLanes(integers, largest));
    for (; i < end; ++i) peak = std::max(peak, load<Word>(values, i) & kMagnitude);
    *peaks++ = std::bit_cast<float>(peak);
  }
}

void divide(const float* __restrict values, std::size_t count, std::size_t lanes,
            const double* divisors, double* __restrict quotients) {
  constexpr std::size_t kStep = 8;
  for (std::size_t i = 0; i < count;) {
    const std::size_t end = std::min(i + lanes, count);
    const double divisor = *divisors++;
    for (; i + kStep <= end; i += kStep) {
      for (std::size_t j = 0; j < kStep; ++j) quotients[i + j] = values[i + j] / divisor;
    }
    for (; i < end; ++i) quotients[i] = values[i] / divisor;
  }
}

const CastKernels* kernels() {
  static constexpr CastKernels kKernels{widen,  round_to_odd, narrow, to_doubles,
                                        survey, find_peaks,   divide};
  return &kKernels;
}

}  // namespace
}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mmalab {

HWY_EXPORT(kernels);
const CastKernels& cast_kernels() {
  return *HWY_DYNAMIC_DISPATCH(kernels)();
}

}  // namespace mmalab
#endif
