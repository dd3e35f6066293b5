// Otherwise GCC forms all products of an unrolled loop before it adds any, and runs out of
// registers.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-reassoc", "no-tree-ter")
#endif

#include <algorithm>
#include <cfenv>

#include "fast/float_kernel.h"
#include "fast/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fast/float_kernel_simd.cpp"
#include "hwy/foreach_target.h"
// After foreach_target.h, since each target includes it anew.
#include "fast/float_fma_blocks.h"
#include "fast/float_packing.h"
#include "fast/float_short_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {
namespace {
#if MMALAB_FLOAT_TIERS

// Within these bounds on the weights, every product, scale and sum is a normal fp32 or zero. A
// new sum is at least 2^-26 of the least product, or 2^-40 with exact groups.
constexpr double kLeastOperand = 0x1p-100;
constexpr double kMostOperand = 0x1p62;
constexpr double kLeastProduct = 0x1p-72;
constexpr double kMostProduct = 0x1p90;
constexpr float kLeastSum = 0x1p-99F;
constexpr float kMostSum = 0x1p109F;  // of its leading bit

// Block n takes its c from tile n % 2, and leaves its d in the other.
struct TilePair {
  HWY_ALIGN float tiles[2][kTileSize];

  float* c_of(int block) { return tiles[block & 1]; }
};

void clear(float* tile) {
  MMALAB_FOR(i, kTileSize / kFloatLanes)
  hn::Store(hn::Zero(kFloats), kFloats, tile + i * kFloatLanes);
}

// Not inlined, so that none of its arithmetic moves across a change of the rounding mode.
template <auto kRunBlock>
HWY_NOINLINE int run_blocks(const FloatKernel& given, const BlockOperands& given_strips, int first,
                            int end, TilePair& sums) {
  // Copies, which the compiler knows that no store changes.
  const FloatKernel kernel = given;
  const BlockOperands strips = given_strips;
  int block = first;
  while (block < end && kRunBlock(kernel, strips.from(block * kernel.lanes), sums.c_of(block),
                                  sums.c_of(block + 1))) {
    ++block;
  }
  return block;
}

// The same for blocks that are given their products' exponents. These are found one block ahead, or
// the processor would have nothing to do while it waits for them.
template <auto kRunBlock, int kRun, bool kIsShort = false>
HWY_NOINLINE int run_aligned_blocks(const FloatKernel& given, const BlockOperands& given_strips,
                                    int first, int end, TilePair& sums) {
  const FloatKernel kernel = given;
  const BlockOperands strips = given_strips;
  const int lanes = kIsShort ? kRun : kernel.lanes;
  HWY_ALIGN std::int32_t fields[2][kTileSize];
  for (int block = first - 1; block < end; ++block) {
    const int next = block + 1;
    if (next < end)
      find_exponents<kRun>(strips.from(next * lanes), lanes, kernel.floor, fields[next & 1]);
    if (block >= first && !kRunBlock(kernel, strips.from(block * lanes), fields[block & 1],
                                     sums.c_of(block), sums.c_of(next))) {
      return block;
    }
  }
  return end;
}

using RunBlocks = int (*)(const FloatKernel&, const BlockOperands&, int, int, TilePair&);

// The blocks make no difference to integers that have room. Their tile starts from zero.
int run_integers(const FloatKernel& kernel, const BlockOperands& strips, int first, int end,
                 TilePair& sums) {
  // They have no exponents to step through.
  const std::ptrdiff_t lane = first * kernel.lanes;
  multiply_add({strips.a + lane * kTileRows, strips.b + lane * kTileCols},
               (end - first) * kernel.lanes, sums.c_of(first), sums.c_of(end));
  return end;
}

Finish finish_of(const FloatKernel& kernel) {
  if (kernel.frac_bits + kernel.cut_bits >= kFloatFracBits) return Finish::kFp32;
  return kernel.rounding == Rounding::kTowardZero ? Finish::kCut : Finish::kNearest;
}

template <Finish kFinish>
RunBlocks blocks_for(const FloatKernel& kernel, int rows, bool has_places) {
  using enum FloatKernel::Shape;
  constexpr int kRun = 4;
  switch (kernel.shape) {
    case kOnesComplement:
      return run_blocks<ones_complement_block<kFinish>>;
    case kHalves:
      if (kernel.lanes > 4) return run_blocks<halves_block<4, 2, kFinish>>;
      return kernel.groups == 1 ? run_blocks<halves_block<2, 1, kFinish>>
                                : run_blocks<halves_block<2, 2, kFinish>>;
    case kGrouped:
      return kernel.lanes % (kRun * kernel.groups) == 0 ? run_blocks<grouped_block<kRun>>
                                                        : run_blocks<grouped_block<1>>;
    case kExactGroups:
      return run_blocks<exact_groups_block>;
    case kInteger:
      return run_integers;
    case kIeeeSums:
      return run_blocks<ieee_sums_block>;
    default:
      break;
  }
  if (has_places) return run_aligned_blocks<narrow_block<kRun, kFinish>, kRun>;
  if (kernel.lanes % kRun != 0 || kernel.safe_lanes < kRun || rows < kRowsAtOnce)
    return run_aligned_blocks<fused_block<1, false, kFinish>, 1>;
  return kernel.lanes == kRun && kernel.safe_lanes >= 4 * kRun
             ? run_aligned_blocks<fused_block<kRun, true, kFinish>, kRun, true>
             : run_aligned_blocks<fused_block<kRun, false, kFinish>, kRun>;
}

RunBlocks blocks_for(const FloatKernel& kernel, int rows, bool has_places) {
  const Finish finish = finish_of(kernel);
  if (finish == Finish::kCut) return run_aligned_blocks<fused_block<1, false, Finish::kCut>, 1>;
  return finish == Finish::kFp32 ? blocks_for<Finish::kFp32>(kernel, rows, has_places)
                                 : blocks_for<Finish::kNearest>(kernel, rows, has_places);
}

// d = c + x, to nearest even. A grid other than fp32's is so coarse that two roundings do no harm.
HWY_NOINLINE bool add_c(const FloatKernel& given, int rows, const float* x, const float* c,
                        float* d) {
  const FloatKernel kernel = given;
  Ints top = ints(0);
  for (int at = 0; at < rows * kTileCols; at += kFloatLanes) {
    const Floats sum = hn::Load(kFloats, c + at) + hn::Load(kFloats, x + at);
    hn::Store(kernel.frac_bits < kFloatFracBits ? on_grid<Finish::kNearest>(kernel, sum, top) : sum,
              kFloats, d + at);
  }
  return fits_grid(kernel, top);
}

// Returns whether the sums are in range. All are values of fp32.
bool narrow_sums(const double* sums, float* tile) {
  // As integers, less one and without the sign, so that a zero is the largest.
  Ints least = ints(INT32_MAX);
  Ints most = ints(0);
  MMALAB_FOR(i, kTileSize / kFloatLanes) {
    const Floats sum = load_narrowed(sums + i * kFloatLanes);
    hn::Store(sum, kFloats, tile + i * kFloatLanes);
    least = hn::Min(least, (as_ints(sum) - ints(1)) & ints(INT32_MAX));
    most = hn::Max(most, field_of(sum));
  }
  return hn::AllFalse(kInts, hn::Or(least<as_ints(hn::Set(kFloats, kLeastSum)), most> as_ints(
                                 hn::Set(kFloats, kMostSum))));
}

// Whether no sum can wrap or saturate within so many lanes.
bool has_room(const FloatKernel& kernel, const double* sums, int lanes) {
  const double room = static_cast<double>(std::int64_t{1} << kernel.max_exponent) -
                      0x1p24 * lanes / kernel.safe_lanes;
  Reals most = reals(0);
  MMALAB_FOR(i, kTileSize / kLanes) {
    most = larger_power(most, leading_power(load(sums + i * kLanes)));
  }
  return lanes <= kernel.safe_lanes && hn::AllTrue(kReals, most + most < reals(room));
}

// Whether the strips have what narrow_block() needs, which is then in `strips`.
bool find_places(const FloatKernel& kernel, const FloatStrip& a, const FloatStrip& b,
                 BlockOperands& strips) {
  if (!a.lowest_place || !b.lowest_place) return false;
  strips.to_a_places = std::ssize(a.values);
  strips.to_b_places = std::ssize(b.values);
  strips.place_bias = kFloatBias + kernel.window + *a.lowest_place + *b.lowest_place;
  return strips.place_bias >= 0 && strips.place_bias <= 255;
}

// Whether the processor is to round toward zero. The sum of a narrow window is exact either way.
bool cuts(const FloatKernel& kernel) {
  return kernel.rounding != Rounding::kNearestEven || kernel.frac_bits < kFloatFracBits ||
         kernel.has_narrow_window;
}

// One tile on its way through the blocks.
struct TileRun {
  BlockOperands strips;
  RunBlocks blocks;  // null if the tile is out of range
  TilePair sums;

  void open(const FloatKernel& kernel, const FloatJob& job, const FloatStrip& b, int end) {
    const FloatStrip& a = *job.a;
    strips = {a.values.data(),
              b.values.data(),
              a.exponents.data(),
              b.exponents.data(),
              1,
              a.lines,
              kFloatBias + a.top + b.top - 2 * FloatStrip::kTopExponent};
    bool fits = false;
    if (kernel.shape == FloatKernel::Shape::kInteger) {
      fits = has_room(kernel, job.sums, (end - job.block) * kernel.lanes);
      clear(sums.c_of(job.block));
    } else {
      fits = std::min(a.least, b.least) >= kLeastOperand &&
             std::max(a.most, b.most) <= kMostOperand && a.least * b.least >= kLeastProduct &&
             a.most * b.most <= kMostProduct && narrow_sums(job.sums, sums.c_of(job.block));
    }
    blocks = fits ? blocks_for(kernel, a.lines, find_places(kernel, a, b, strips)) : nullptr;
  }

  int advance(const FloatKernel& kernel, int block, int end) {
    if (kernel.passes == 0) return blocks(kernel, strips, block, end, sums);
    for (TilePair passes; block < end; ++block) {
      const int start = block * kernel.passes;
      const int stop = start + kernel.passes;
      clear(passes.c_of(start));
      if (blocks(kernel, strips, start, stop, passes) < stop) break;
      std::fesetround(FE_TONEAREST);
      const bool fits =
          add_c(kernel, strips.rows, passes.c_of(stop), sums.c_of(block), sums.c_of(block + 1));
      if (cuts(kernel)) std::fesetround(FE_TOWARDZERO);
      if (!fits) break;
    }
    return block;
  }

  void close(const FloatKernel& kernel, const FloatJob& job) {
    const bool adds = kernel.shape == FloatKernel::Shape::kInteger;
    const float* tile = sums.c_of(job.block);
    double* to = job.sums;
    const int count = strips.rows * kTileCols;
    for (int first = 0; first < count; first += kTileCols) MMALAB_FOR(v, kTileCols / kLanes) {
        const int at = first + v * kLanes;
        store(adds ? load(to + at) + load_widened(tile + at) : load_widened(tile + at), to + at);
      }
  }
};

void run_jobs(const FloatKernel& kernel, std::span<FloatJob> jobs, const FloatStrip& b, int end) {
  // So many lanes of B stay in the nearest cache while all tiles use them.
  constexpr int kLanesAtOnce = 64;
  const int step = jobs.size() > 1
                       ? std::max(kLanesAtOnce / (kernel.lanes * std::max(kernel.passes, 1)), 1)
                       : end;
  TileRun runs[FloatJob::kMostAtOnce];
  for (std::size_t i = 0; i < jobs.size(); ++i) runs[i].open(kernel, jobs[i], b, end);
  if (cuts(kernel)) std::fesetround(FE_TOWARDZERO);
  // The sums that follow are the next to be needed, and have long left the nearer caches.
  const double* next = jobs.back().sums + kTileSize;
  for (int first = jobs.front().block; first < end; first += step) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      for (int line = 0; line < 4; ++line, next += kCacheLineBytes / sizeof(double)) {
        __builtin_prefetch(next);
      }
      if (runs[i].blocks == nullptr || jobs[i].block != first) continue;
      jobs[i].block = runs[i].advance(kernel, first, std::min(first + step, end));
    }
  }
  if (cuts(kernel)) std::fesetround(FE_TONEAREST);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (runs[i].blocks != nullptr) runs[i].close(kernel, jobs[i]);
  }
}

int run(const FloatKernel& kernel, const FloatStrip& a, const FloatStrip& b, int first, int end,
        double* sums) {
  FloatJob job{&a, sums, first};
  run_jobs(kernel, {&job, 1}, b, end);
  return job.block;
}

void promote(double* sums, float* totals) {
  for (int i = 0; i < kTileSize; i += kFloatLanes) {
    hn::Store(hn::Load(kFloats, totals + i) + load_narrowed(sums + i), kFloats, totals + i);
    MMALAB_FOR(half, 2) store(reals(0), sums + i + half * kLanes);
  }
}

const FloatTier* tier_of_target() {
  static constexpr FloatTier kTier{pack_floats, run, run_jobs, mark_places, promote};
  return &kTier;
}

#else

const FloatTier* tier_of_target() {
  return nullptr;
}

#endif
}  // namespace
}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mmalab {

HWY_EXPORT(tier_of_target);
const FloatTier* float_tier() {
  return HWY_DYNAMIC_DISPATCH(tier_of_target)();
}

}  // namespace mmalab
#endif
