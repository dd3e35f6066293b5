// The kernels of ieee_kernel.h, for the target being compiled.
#if defined(MMALAB_FAST_IEEE_CHAINS_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MMALAB_FAST_IEEE_CHAINS_H
#undef MMALAB_FAST_IEEE_CHAINS_H
#else
#define MMALAB_FAST_IEEE_CHAINS_H
#endif

#include "fast/float_lanes.h"
#include "fast/ieee_kernel.h"

#if MMALAB_FLOAT_TIERS
HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {

inline constexpr int kRowVectors = kTileCols / kLanes;

HWY_INLINE Reals a_at(const DoubleTile& tile, int lane, int row, int col) {
  return tile.paired ? load(tile.a.values + lane * kTileCols + col)
                     : reals(tile.a.values[lane * kTileRows + row]);
}

template <bool kSingle>
HWY_INLINE auto narrowed(Reals x) {
  if constexpr (kSingle) {
    return hn::DemoteTo(kHalfFloats, x);
  } else {
    return x;
  }
}

template <bool kSingle>
void chain_fmas(const DoubleTile& tile, int row, int depth, double* sums) {
  decltype(narrowed<kSingle>(reals(0))) sum[kRowVectors];
  for (int v = 0; v < kRowVectors; ++v) sum[v] = narrowed<kSingle>(load(sums + v * kLanes));
  for (int k = 0; k < depth; ++k) {
    HWY_UNROLL(16)
    for (int v = 0; v < kRowVectors; ++v) {
      const Reals b = load(tile.b.values + k * kTileCols + v * kLanes);
      sum[v] = hn::MulAdd(narrowed<kSingle>(a_at(tile, k, row, v * kLanes)), narrowed<kSingle>(b),
                          sum[v]);
    }
  }
  for (int v = 0; v < kRowVectors; ++v) {
    if constexpr (kSingle) {
      store(hn::PromoteTo(kReals, sum[v]), sums + v * kLanes);
    } else {
      store(sum[v], sums + v * kLanes);
    }
  }
}

// Values below `least` become zeros of their sign.
HWY_INLINE Floats flushed(Floats x, Floats least) {
  const Floats size = hn::Abs(x);
  return x ^ hn::IfThenElseZero(size < least, size);
}

HWY_INLINE Floats flush_limit(bool flushes) {
  return hn::Set(kFloats, flushes ? 0x1p-126F : 0.0F);
}

HWY_INLINE void add_rows(const float* x, Floats x_least, const float* y, Floats y_least,
                         float* sum) {
  HWY_UNROLL(8)
  for (int col = 0; col < kTileCols; col += kFloatLanes) {
    hn::Store(
        flushed(hn::Load(kFloats, x + col), x_least) + flushed(hn::Load(kFloats, y + col), y_least),
        kFloats, sum + col);
  }
}

// A value is flushed where it is next read.
inline void chain_trees(const IeeeKernel& kernel, const DoubleTile& tile, int row, int blocks,
                        double* sums) {
  const Floats least_product = flush_limit(kernel.flush_products);
  const Floats least_sum = flush_limit(kernel.flush_sums);
  const int lanes = kernel.lanes;
  HWY_ALIGN float running[kTileCols];
  HWY_ALIGN float terms[kMostLanes][kTileCols];
  for (int col = 0; col < kTileCols; col += kLanes) {
    hn::Store(narrowed<true>(load(sums + col)), kHalfFloats, running + col);
  }
  for (int block = 0; block < blocks; ++block) {
    for (int lane = 0; lane < lanes; ++lane) {
      const int k = block * lanes + lane;
      HWY_UNROLL(8)
      for (int col = 0; col < kTileCols; col += kFloatLanes) {
        const double* b = tile.b.values + k * kTileCols + col;
        const auto low = narrowed<true>(a_at(tile, k, row, col) * load(b));
        const auto high = narrowed<true>(a_at(tile, k, row, col + kLanes) * load(b + kLanes));
        hn::Store(hn::Combine(kFloats, high, low), kFloats, terms[lane] + col);
      }
    }
    for (int span = 1; span < lanes; span *= 2) {
      for (int lane = 0; lane + span < lanes; lane += 2 * span) {
        const bool right_is_product = span == 1 || lane + span == lanes - 1;
        add_rows(terms[lane], span == 1 ? least_product : least_sum, terms[lane + span],
                 right_is_product ? least_product : least_sum, terms[lane]);
      }
    }
    add_rows(terms[0], lanes == 1 ? least_product : least_sum, running,
             flush_limit(kernel.flush_c || (block > 0 && kernel.flush_sums)), running);
  }
  for (int col = 0; col < kTileCols; col += kFloatLanes) {
    hn::Store(flushed(hn::Load(kFloats, running + col), least_sum), kFloats, running + col);
  }
  for (int col = 0; col < kTileCols; col += kLanes) {
    store(hn::PromoteTo(kReals, hn::Load(kHalfFloats, running + col)), sums + col);
  }
}

inline void run_ieee_kernel(const IeeeKernel& kernel, const DoubleTile& given, int blocks) {
  const DoubleTile tile = given;
  for (int row = 0; row < tile.rows; ++row) {
    double* sums = tile.wire_values(0) + row * kTileCols;
    if (kernel.shape == IeeeKernel::Shape::kTree32) {
      chain_trees(kernel, tile, row, blocks, sums);
    } else if (kernel.shape == IeeeKernel::Shape::kFma32) {
      chain_fmas<true>(tile, row, blocks, sums);
    } else {
      chain_fmas<false>(tile, row, blocks, sums);
    }
    // A zero's sign changes nothing but other zeros' signs, so it can be dropped last.
    if (kernel.signed_zero) continue;
    for (int col = 0; col < kTileCols; col += kLanes)
      store(load(sums + col) + reals(0), sums + col);
  }
}

}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
