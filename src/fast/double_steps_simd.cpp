// The codec and the IEEE kernels are compiled with the steps, since reading Highway for each target
// takes longer than they do.
#include <tuple>

#include "fast/double_steps.h"
#include "fast/highway_targets.h"
#include "fast/ieee_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fast/double_steps_simd.cpp"
#include "hwy/foreach_target.h"
// After foreach_target.h, since each target includes it anew.
#include "fast/double_codec.h"
#include "fast/ieee_chains.h"

HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {
namespace {

using DoubleTiers = std::tuple<const DoubleCodec*, RunDoubleSteps, RunIeeeKernel>;

#if MMALAB_FLOAT_TIERS

// A sum works on this many vectors of one row at once, to hide the adder's latency.
constexpr int kGroup = 4;

// Each keeps the sign of a zero, and none raises the inexact flag.
template <Rounding kMode>
HWY_INLINE Reals to_integer(Reals x) {
  if constexpr (kMode == Rounding::kTowardZero) return hn::Trunc(x);
  if constexpr (kMode == Rounding::kNearestEven) return hn::Round(x);
  if constexpr (kMode == Rounding::kDown) return hn::Floor(x);
  if constexpr (kMode == Rounding::kUp) return hn::Ceil(x);
  const Reals half = x * reals(0.5);
  return hn::Floor(half) + hn::Ceil(half);  // to odd
}

HWY_INLINE Reals sign_of(Reals x) {
  return x & reals(-0.0);
}

HWY_INLINE Reals wrap(Reals x, double modulus) {
  const Reals turns = hn::Floor(hn::MulAdd(x, reals(1 / modulus), reals(0.5)));
  return select(hn::IsFinite(x), hn::NegMulAdd(turns, reals(modulus), x), x);
}

void run(const WeighStep& step, const DoubleTile& tile) {
  const double* values = tile.wire_values(step.wire);
  double* weights = tile.wire_weights(step.wire);
  const Reals least = reals(step.range.least);
  const Reals most = reals(step.range.most);
  const int count = tile.rows * kTileCols;
  for (int i = 0; i < count; i += kLanes)
    store(weight_of(load(values + i), least, most), weights + i);
}

struct Weighted {
  Reals value;
  Reals weight;
};

HWY_INLINE Weighted read(Source source, const DoubleTile& tile, int row, int col) {
  if (source.from == Source::From::kWire) {
    const int at = row * kTileCols + col;
    return {load(tile.wire_values(source.index) + at), load(tile.wire_weights(source.index) + at)};
  }
  const bool is_scale = source.from == Source::From::kScaleProduct;
  const std::ptrdiff_t a = (is_scale ? tile.a.scales : 0) + source.index * tile.a_width();
  const std::ptrdiff_t b = (is_scale ? tile.b.scales : 0) + source.index * kTileCols + col;
  const Reals value = tile.paired ? load(tile.a.values + a + col) : reals(tile.a.values[a + row]);
  const Reals weight =
      tile.paired ? load(tile.a.weights + a + col) : reals(tile.a.weights[a + row]);
  return {value * load(tile.b.values + b), weight * load(tile.b.weights + b)};
}

void run(const MultiplyStep& given, const DoubleTile& given_tile) {
  // Copies, which the compiler knows that no store changes.
  const MultiplyStep step = given;
  const DoubleTile tile = given_tile;
  for (int row = 0; row < tile.rows; ++row) {
    for (int col = 0; col < kTileCols; col += kLanes) {
      auto [value, weight] = read(step.x, tile, row, col);
      if (step.y) {
        const Weighted y = read(*step.y, tile, row, col);
        value *= y.value;
        weight *= y.weight;
      }
      if (step.infinite_from != 0) {
        const auto is_huge = hn::Abs(value) >= reals(step.infinite_from);
        value = select(is_huge, reals(INFINITY) | sign_of(value), value);
      }
      if (step.zero_below != 0) {
        const auto is_tiny = hn::And(hn::Abs(value) < reals(step.zero_below), value != reals(0));
        value = select(is_tiny, sign_of(value), value);
        weight = hn::IfThenZeroElse(is_tiny, weight);
      }
      if (step.normalise) weight = weight_of(value, reals(0), reals(INFINITY));
      store(value, tile.wire_values(step.result) + row * kTileCols + col);
      store(weight, tile.wire_weights(step.result) + row * kTileCols + col);
    }
  }
}

// Lane `lane` of A for vector v of a group; `a` points to the group's row or first column.
template <bool kPaired>
HWY_INLINE Reals a_factor(const double* a, int lane, int v) {
  return kPaired ? load(a + lane * kTileCols + v * kLanes) : reals(a[lane * kTileRows]);
}

// Sets `common` to the aligner's weight, before its floor, and stores the sum's if it is needed.
template <bool kPaired>
HWY_INLINE void find_common_weight(const SumStep& step, const DoubleTile& tile, int row, int col,
                                   Reals (&common)[kGroup]) {
  const int at = row * kTileCols + col;
  const double* a = tile.a.weights + (kPaired ? col : row);
  MMALAB_FOR(v, kGroup) common[v] = reals(0);
  for (const int lane : step.products) {
    const double* b = tile.b.weights + lane * kTileCols + col;
    MMALAB_FOR(v, kGroup) {
      common[v] = larger_power(common[v], a_factor<kPaired>(a, lane, v) * load(b + v * kLanes));
    }
  }
  if (step.product_offset != 1) MMALAB_FOR(v, kGroup) common[v] *= reals(step.product_offset);
  for (const Addend& addend : step.addends) {
    const double* weights = tile.wire_weights(addend.wire) + at;
    MMALAB_FOR(v, kGroup) {
      common[v] = larger_power(common[v], load(weights + v * kLanes) * reals(addend.offset));
    }
  }
  const Reals floor = reals(step.floor);
  if (step.weighs_result) {
    double* weights = tile.wire_weights(step.result) + at;
    const bool fixed_point = step.fixed_point;
    MMALAB_FOR(v, kGroup) {
      const Reals weight = fixed_point ? floor : larger_power(common[v], floor);
      store(hn::IfThenZeroElse(common[v] == reals(0), weight), weights + v * kLanes);
    }
  }
}

template <bool kPaired>
HWY_NOINLINE void add_whole(const SumStep& step, const DoubleTile& given) {
  // Without scales to hold, there are registers for more sums.
  constexpr int kWide = std::min(2 * kGroup, kTileCols / kLanes);
  const DoubleTile tile = given;
  for (int row = 0; row < tile.rows; ++row) {
    for (int col = 0; col < kTileCols && step.weighs_result; col += kGroup * kLanes) {
      Reals common[kGroup];
      find_common_weight<kPaired>(step, tile, row, col, common);
    }
    for (int col = 0; col < kTileCols; col += kWide * kLanes) {
      const int at = row * kTileCols + col;
      Reals sum[kWide];
      MMALAB_FOR(v, kWide) sum[v] = reals(step.start);
      const double* a = tile.a.values + (kPaired ? col : row);
      for (const int lane : step.products) {
        const double* b = tile.b.values + lane * kTileCols + col;
        MMALAB_FOR(v, kWide) {
          sum[v] = hn::MulAdd(a_factor<kPaired>(a, lane, v), load(b + v * kLanes), sum[v]);
        }
      }
      for (const Addend& addend : step.addends) {
        MMALAB_FOR(v, kWide) sum[v] += load(tile.wire_values(addend.wire) + at + v * kLanes);
      }
      double* result = tile.wire_values(step.result) + at;
      MMALAB_FOR(v, kWide) store(sum[v], result + v * kLanes);
    }
  }
}

// The sum is formed in units of the window's last bit. For a one's complement each term gains half
// a unit of its own sign, and loses half a unit of the reference sign.
template <bool kPaired, Rounding kMode, bool kOnesComplement = false>
HWY_NOINLINE void add_aligned(const SumStep& step, const DoubleTile& given) {
  const DoubleTile tile = given;
  const Reals window = reals(step.window);
  for (int row = 0; row < tile.rows; ++row) {
    for (int col = 0; col < kTileCols; col += kGroup * kLanes) {
      const int at = row * kTileCols + col;
      Reals scale[kGroup];
      Reals sum[kGroup];
      find_common_weight<kPaired>(step, tile, row, col, scale);
      Reals half[kGroup];
      MMALAB_FOR(v, kGroup) {
        sum[v] = reals(step.start);
        if constexpr (kOnesComplement) {
          half[v] = hn::IfThenZeroElse(scale[v] == reals(0), reals(0.5));
          const Reals reference =
              step.sign_wire ? load(tile.wire_values(*step.sign_wire) + at + v * kLanes) : reals(0);
          const auto terms = static_cast<double>(step.products.size() + step.addends.size());
          sum[v] = (half[v] | sign_of(reference)) * reals(-terms);
        }
        scale[v] = divide_powers(window, larger_power(scale[v], reals(step.floor)));
      }
      const double* a = tile.a.values + (kPaired ? col : row);
      for (const int lane : step.products) {
        const double* b = tile.b.values + lane * kTileCols + col;
        MMALAB_FOR(v, kGroup) {
          const Reals product = a_factor<kPaired>(a, lane, v) * load(b + v * kLanes);
          sum[v] += to_integer<kMode>(product * scale[v]);
          if constexpr (kOnesComplement) sum[v] += half[v] | sign_of(product);
        }
      }
      for (const Addend& addend : step.addends) {
        const double* values = tile.wire_values(addend.wire) + at;
        Reals term[kGroup];
        MMALAB_FOR(v, kGroup) term[v] = load(values + v * kLanes) * scale[v];
        if (addend.drop_below != 0) {
          const double* weights = tile.wire_weights(addend.wire) + at;
          const Reals least = reals(addend.drop_below * step.window);
          MMALAB_FOR(v, kGroup) {
            const auto is_dropped =
                hn::And(load(weights + v * kLanes) * scale[v] < least, hn::IsFinite(term[v]));
            term[v] = select(is_dropped, sign_of(term[v]), term[v]);
          }
        }
        MMALAB_FOR(v, kGroup) {
          const Reals kept = to_integer<kMode>(term[v] * reals(addend.kept));
          sum[v] = hn::MulAdd(kept, reals(addend.unkept), sum[v]);
          if constexpr (kOnesComplement) sum[v] += half[v] | sign_of(kept);
        }
      }
      if (step.modulus != 0) MMALAB_FOR(v, kGroup) sum[v] = wrap(sum[v], step.modulus);
      double* result = tile.wire_values(step.result) + at;
      MMALAB_FOR(v, kGroup) store(sum[v] * divide_powers(reals(1), scale[v]), result + v * kLanes);
    }
  }
}

template <bool kPaired>
void add(const SumStep& step, const DoubleTile& tile) {
  using enum Rounding;
  if (!step.rounding) return add_whole<kPaired>(step, tile);
  if (step.ones_complement) return add_aligned<kPaired, kTowardZero, true>(step, tile);
  if (step.rounding == kTowardZero) return add_aligned<kPaired, kTowardZero>(step, tile);
  if (step.rounding == kDown) return add_aligned<kPaired, kDown>(step, tile);
  if (step.rounding == kNearestEven) return add_aligned<kPaired, kNearestEven>(step, tile);
  add_aligned<kPaired, kToOdd>(step, tile);
}

void run(const SumStep& step, const DoubleTile& tile) {
  tile.paired ? add<true>(step, tile) : add<false>(step, tile);
}

// The modes that the processor lacks: to nearest with ties away, and the stochastic ones.
HWY_INLINE Reals to_integer_by_hand(Reals x, const RoundStep& step, const double* random) {
  const Reals size = hn::IfThenElseZero(hn::IsFinite(x), hn::Abs(x));
  const Reals whole = hn::Trunc(size);
  const Reals fraction = size - whole;
  auto goes_up = fraction >= reals(0.5);
  if (is_stochastic(step.mode)) {
    const Reals steps = fraction * reals(step.random_range);
    const Reals head = step.mode == Rounding::kStochasticA ? hn::Trunc(steps)
                       : step.mode == Rounding::kStochasticB
                           ? hn::Trunc(steps + steps) - hn::Trunc(steps)
                           : hn::Round(steps);
    goes_up = head + load(random) >= reals(step.random_range);
  }
  const Reals rounded = (whole + hn::IfThenElseZero(goes_up, reals(1))) | sign_of(x);
  return select(hn::IsFinite(x), rounded, x);
}

HWY_NOINLINE void apply_range_rules(const RoundStep& given, double* values, int count) {
  const RoundStep step = given;
  for (int i = 0; i < count; i += kLanes) {
    Reals x = load(values + i);
    const Reals size = hn::Abs(x);
    const auto is_negative = x < reals(0);
    const Reals overflowed =
        select(is_negative, reals(step.overflowed[1]), reals(step.overflowed[0]));
    const Reals infinite = select(is_negative, reals(step.infinite[1]), reals(step.infinite[0]));
    if (step.flush) x = select(size < reals(step.least_normal), sign_of(x) + reals(step.zero), x);
    x = select(size > reals(step.largest), select(size == reals(INFINITY), infinite, overflowed),
               x);
    store(x, values + i);
  }
}

// kNearestAway stands for all the modes of to_integer_by_hand().
template <Rounding kMode>
HWY_NOINLINE void round_to_grid(const RoundStep& step, const DoubleTile& tile) {
  const double* input = tile.wire_values(step.input);
  double* result = tile.wire_values(step.result);
  const double* random =
      is_stochastic(step.mode) ? tile.random + step.random_input * kTileSize : input;
  const Reals least_power = reals(step.least_power);
  const Reals precision = reals(step.precision);
  const Reals zero = reals(step.zero);
  const int count = tile.rows * kTileCols;
  Reals top = reals(0);
  HWY_UNROLL(2)
  for (int i = 0; i < count; i += kLanes) {
    const Reals x = load(input + i);
    const Reals power = larger_power(leading_power(x), least_power);
    top = larger_power(top, power);
    const Reals units = x * divide_powers(precision, power);
    const Reals rounded = kMode == Rounding::kNearestAway
                              ? to_integer_by_hand(units, step, random + i)
                              : to_integer<kMode>(units);
    store(hn::MulAdd(rounded, divide_powers(power, precision), zero), result + i);
  }
  if (step.flush || !hn::AllTrue(kReals, top < reals(step.top_power))) {
    apply_range_rules(step, result, count);
  }
}

void run(const RoundStep& step, const DoubleTile& tile) {
  using enum Rounding;
  if (step.mode == kTowardZero) return round_to_grid<kTowardZero>(step, tile);
  if (step.mode == kNearestEven) return round_to_grid<kNearestEven>(step, tile);
  if (step.mode == kDown) return round_to_grid<kDown>(step, tile);
  if (step.mode == kUp) return round_to_grid<kUp>(step, tile);
  if (step.mode == kToOdd) return round_to_grid<kToOdd>(step, tile);
  round_to_grid<kNearestAway>(step, tile);
}

void run(const RecodeStep& step, const DoubleTile& tile) {
  for (int i = 0; i < tile.rows * kTileCols; i += kLanes) {
    Reals x = load(tile.wire_values(step.input) + i);
    x = select(hn::Abs(x) < reals(step.flush_below), sign_of(x), x) + reals(step.zero);
    store(select(hn::IsNaN(x), reals(step.nan), x), tile.wire_values(step.result) + i);
  }
}

void run(const LimitStep& given, const DoubleTile& tile) {
  const LimitStep step = given;
  const double* input = tile.wire_values(step.input);
  double* result = tile.wire_values(step.result);
  const int count = tile.rows * kTileCols;
  for (int i = 0; i < count; i += kLanes) {
    const Reals x = load(input + i);
    const Reals limited = step.saturate
                              ? hn::Clamp(x, reals(-step.half), reals(step.half - step.last_place))
                              : wrap(x, 2 * step.half);
    store(limited + reals(0), result + i);
  }
}

void run_steps(const DoubleProgram& program, const DoubleTile& tile) {
  for (const DoubleStep& step : program.steps) {
    if (const auto* sum = std::get_if<SumStep>(&step)) {
      run(*sum, tile);
    } else if (const auto* rounding = std::get_if<RoundStep>(&step)) {
      run(*rounding, tile);
    } else if (const auto* weighing = std::get_if<WeighStep>(&step)) {
      run(*weighing, tile);
    } else if (const auto* product = std::get_if<MultiplyStep>(&step)) {
      run(*product, tile);
    } else if (const auto* recoding = std::get_if<RecodeStep>(&step)) {
      run(*recoding, tile);
    } else {
      run(std::get<LimitStep>(step), tile);
    }
  }
}

constexpr DoubleCodec kCodec{decode_doubles, encode_doubles, weigh};
constexpr DoubleTiers kTiers{&kCodec, run_steps, run_ieee_kernel};

#else

constexpr DoubleTiers kTiers;

#endif

const DoubleTiers* tiers_of_target() {
  return &kTiers;
}

}  // namespace
}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mmalab {

HWY_EXPORT(tiers_of_target);
const DoubleCodec* double_codec() {
  return std::get<const DoubleCodec*>(*HWY_DYNAMIC_DISPATCH(tiers_of_target)());
}
RunDoubleSteps double_steps() {
  return std::get<RunDoubleSteps>(*HWY_DYNAMIC_DISPATCH(tiers_of_target)());
}
RunIeeeKernel ieee_kernel() {
  return std::get<RunIeeeKernel>(*HWY_DYNAMIC_DISPATCH(tiers_of_target)());
}

}  // namespace mmalab
#endif
