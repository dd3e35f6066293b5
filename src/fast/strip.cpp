#include "fast/strip.h"

#include <cstring>
#include <utility>

#include "fast/kept_strips.h"

namespace mmalab {
namespace {

std::size_t whole_rows(std::size_t count) {
  return (count + kTileCols - 1) / kTileCols * kTileCols;
}

// Some lines of a source, and the room that a strip has for them.
struct LineWindow {
  const std::byte* const* starts;
  std::ptrdiff_t stride;
  int lines;
  int width;
  Code mask;
  int following = 0;  // lines that the next strip has
};

template <typename Word>
Code code_at(const std::byte* address, Code mask) {
  Word word;
  std::memcpy(&word, address, sizeof word);
  return word & mask;
}

// The processor foresees neither short runs of cache lines nor long strides.
void prefetch(const std::byte* address, std::ptrdiff_t ahead) {
  // An integer, since the place may lie outside the matrix.
  const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(address) + ahead;
  __builtin_prefetch(reinterpret_cast<const void*>(place));  // NOLINT(performance-no-int-to-ptr)
}

template <typename Word>
void copy_words(LineWindow from, std::size_t first, std::size_t count, Code* __restrict to) {
  constexpr std::ptrdiff_t kAhead = 16;
  constexpr int kAtOnce = kTileRows;
  const std::ptrdiff_t start = static_cast<std::ptrdiff_t>(first) * from.stride;
  // Where k runs across the cache lines, all lines take a few steps together.
  const std::size_t steps = std::abs(from.stride) > std::ptrdiff_t{sizeof(Word)} ? 8 : count;
  for (int line = 0; line < from.following && steps == count; ++line) {
    for (std::size_t k = 0; k < count; k += kCacheLineBytes / sizeof(Word)) {
      prefetch(from.starts[from.lines + line],
               start + static_cast<std::ptrdiff_t>(k) * from.stride);
    }
  }
  if (from.lines < from.width) std::fill_n(to, count * from.width, 0);
  for (std::size_t k = 0; k < count; k += steps) {
    const std::size_t end = std::min(k + steps, count);
    for (std::size_t i = k; i < end && steps < count; ++i) {
      for (const int line : {0, from.lines - 1}) {
        prefetch(from.starts[line],
                 start + (static_cast<std::ptrdiff_t>(i) + kAhead) * from.stride);
      }
    }
    int line = 0;
    const auto copy_lines = [&]<int kLines>() {
      for (; line + kLines <= from.lines; line += kLines) {
        std::array<const std::byte*, kLines> starts;
        std::copy_n(from.starts + line, kLines, starts.begin());
        std::ptrdiff_t offset = start + static_cast<std::ptrdiff_t>(k) * from.stride;
        for (std::size_t i = k; i < end; ++i, offset += from.stride) {
#pragma GCC unroll 4
          for (int j = 0; j < kLines; ++j) {
            to[i * from.width + line + j] = code_at<Word>(starts[j] + offset, from.mask);
          }
        }
      }
    };
    copy_lines.template operator()<kAtOnce>();
    copy_lines.template operator()<1>();
  }
}

// Codes first <= k < first + count of each line, then zeros up to `slots`.
void copy_codes(const LineWindow& from, int bytes, std::size_t first, std::size_t count,
                std::size_t slots, Code* to) {
  if (bytes == 1) copy_words<std::uint8_t>(from, first, count, to);
  if (bytes == 2) copy_words<std::uint16_t>(from, first, count, to);
  if (bytes == 4) copy_words<std::uint32_t>(from, first, count, to);
  if (bytes == 8) copy_words<std::uint64_t>(from, first, count, to);
  std::fill(to + count * from.width, to + slots * from.width, 0);
}

}  // namespace

std::vector<Code> read_line(const Lines& source, std::size_t line, std::size_t count,
                            const Format& format) {
  std::vector<Code> codes(count);
  const LineWindow window{&source.starts[line], source.stride, 1, 1,
                          low_bits(~Code{0}, format.bits())};
  copy_codes(window, source.bytes, 0, count, count, codes.data());
  return codes;
}

void Strip::assign(const OperandLines& source, std::size_t first_line, int width,
                   std::span<const BlockSpan> blocks) {
  source_ = &source;
  first_line_ = first_line;
  lines_ = static_cast<int>(std::min<std::size_t>(width, source.size() - first_line));
  width_ = width;
  blocks_ = blocks;
  scales_start_ = whole_rows(lanes_at(blocks.size()));
  size_ = whole_rows(scales_at(blocks.size()));
  has_codes_ = has_doubles_ = false;
  packed_ = nullptr;
}

const AlignedVector<Code>& Strip::codes() {
  if (!std::exchange(has_codes_, true)) gather(codes_);
  return codes_;
}

const DoubleStrip& Strip::doubles() {
  if (!std::exchange(has_doubles_, true)) decode(doubles_);
  return doubles_;
}

const FloatStrip& Strip::floats() {
  if (packed_ != nullptr) return *packed_;
  KeptStrips* kept = source_->kept;
  if (kept == nullptr) {
    pack();
    return *(packed_ = &floats_);
  }
  const auto address = [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  };
  const Lines& codes = source_->codes;
  const std::size_t end = blocks_.back().first + blocks_.back().count;
  const KeptStrips::Key key{blocks_.front().first,
                            address(codes.starts[first_line_]),
                            address(codes.starts[first_line_ + lines_ - 1]),
                            static_cast<std::uintptr_t>(lines_),
                            static_cast<std::uintptr_t>(codes.stride),
                            end,
                            static_cast<std::uintptr_t>(width_),
                            address(float_tier())};
  packed_ = kept->find(key);
  if (packed_ != nullptr) return *packed_;
  floats_ = {};  // or a short strip would keep the memory of a long one
  pack();
  return *(packed_ = &kept->keep(key, floats_, (end - blocks_.front().first) * lines_));
}

void Strip::pack() {
  const FloatKernel kernel = plan_.float_kernel.value_or(FloatKernel());
  DoubleStrip& wide = scratch_.doubles;
  const FloatTier& tier = *float_tier();
  floats_.lines = lines_;
  if (kernel.shape == FloatKernel::Shape::kInteger) {
    decode_values(wide);
    return tier.pack(wide.values.data(), nullptr, scales_start_, is_a_, floats_);
  }
  decode(wide, kernel.shape == FloatKernel::Shape::kExactGroups);
  if (kernel.passes > 1) {
    order_by_passes(kernel, wide.values.data());
    order_by_passes(kernel, wide.weights.data());
  }
  tier.pack(wide.values.data(), wide.weights.data(), scales_start_, is_a_, floats_);
  if (kernel.has_narrow_window) tier.mark_places(is_a_, floats_);
}

void Strip::order_by_passes(const FloatKernel& kernel, double* numbers) const {
  const int runs = kernel.lanes / kernel.pass_lanes;
  const int length = kernel.pass_lanes * width_;
  std::vector<double> given;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    given.assign(numbers, numbers + lanes_at(1));
    for (int pass = 0; pass < kernel.passes; ++pass) {
      for (int run = 0; run < runs; ++run) {
        numbers = std::copy_n(&given[(run * kernel.passes + pass) * length], length, numbers);
      }
    }
  }
}

void Strip::gather(AlignedVector<Code>& codes) const {
  const Unit& unit = plan_.unit;
  const auto following =
      static_cast<int>(std::min<std::size_t>(width_, source_->size() - first_line_ - lines_));
  const auto window = [&](const Lines& source, const Format& format) {
    return LineWindow{source.starts.data() + first_line_, source.stride, lines_, width_,
                      ~Code{0} >> (64 - format.bits()),   following};
  };
  if (codes.size() < size_) codes.resize(size_);
  Code* to = codes.data();
  const LineWindow operands = window(source_->codes, is_a_ ? unit.a : unit.b);
  // Whole blocks in a row are copied at once, with the short one that may end them.
  const std::size_t lanes = unit.n_fma;
  for (std::size_t block = 0, start = 0; block < blocks_.size(); ++block) {
    if (blocks_[block].count == lanes && block + 1 < blocks_.size()) continue;
    const std::size_t whole = (block - start) * lanes;
    copy_codes(operands, source_->codes.bytes, blocks_[start].first, whole + blocks_[block].count,
               whole + lanes, to + lanes_at(start));
    start = block + 1;
  }
  std::fill(to + lanes_at(blocks_.size()), to + scales_start_, 0);
  if (!has_scales()) return;

  const LineWindow scales = window(source_->scales, unit.scale->format);
  const std::size_t run = unit.scale->lanes;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    copy_codes(scales, source_->scales.bytes, blocks_[block].first / run,
               (blocks_[block].count - 1) / run + 1, plan_.scales_per_block, to + scales_at(block));
  }
  std::fill(to + scales_at(blocks_.size()), to + size_, 0);
}

void Strip::decode_values(DoubleStrip& strip) const {
  if (!plan_.operands) throw std::logic_error("doubles for a unit that has none");
  gather(scratch_.codes);
  if (strip.values.size() < size_) strip.values.resize(size_);
  double_codec()->decode(is_a_ ? plan_.unit.a : plan_.unit.b,
                         plan_.operands->flushes[static_cast<int>(is_a_ ? Port::kA : Port::kB)],
                         scratch_.codes.data(), scales_start_, strip.values.data());
}

void Strip::decode(DoubleStrip& strip, bool by_scales) const {
  decode_values(strip);
  if (!plan_.operands) return;
  const Unit& unit = plan_.unit;
  const OperandRules& rules = *plan_.operands;
  const DoubleCodec& codec = *double_codec();
  if (strip.weights.size() < size_) strip.weights.resize(size_);
  const Code* codes = scratch_.codes.data();
  double* values = strip.values.data();
  double* weights = strip.weights.data();
  const WeightRange own = is_a_ ? rules.a : rules.b;
  strip.largest_weight =
      codec.weigh(by_scales ? WeightRange() : own, values, scales_start_, weights);
  if (!unit.scale) return;

  const std::size_t count = size_ - scales_start_;
  if (!has_scales()) {
    std::fill_n(values + scales_start_, count, 1);
    std::fill_n(weights + scales_start_, count, 1);
    return;
  }
  const bool flushes = rules.flushes[static_cast<int>(is_a_ ? Port::kScaleA : Port::kScaleB)];
  codec.decode(unit.scale->format, flushes, codes + scales_start_, count, values + scales_start_);
  const double largest =
      codec.weigh(rules.scale, values + scales_start_, count, weights + scales_start_);
  if (!rules.folds_scales && !by_scales) return;
  strip.largest_weight *= largest;
  fold_scales(strip);
}

void Strip::fold_scales(DoubleStrip& strip) const {
  const int lanes = plan_.unit.n_fma;
  const int run = lanes / plan_.scales_per_block;
  for (double* numbers : {strip.values.data(), strip.weights.data()}) {
    const double* __restrict scales = numbers + scales_start_;
    double* __restrict operands = numbers;
    for (std::size_t i = 0; i < blocks_.size() * plan_.scales_per_block; ++i, scales += width_) {
      for (int lane = 0; lane < run; ++lane, operands += width_) {
        for (int line = 0; line < width_; line += kTileRows) {
          for (int j = 0; j < kTileRows; ++j) operands[line + j] *= scales[line + j];
        }
      }
    }
  }
}

}  // namespace mmalab
