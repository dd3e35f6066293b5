#include "vectors/stimulus/stimulus.h"

#include "model/engine/chain.h"
#include "vectors/stimulus/recipes.h"

namespace mmalab {
namespace {

StimulusKind draw_kind(StimulusKind asked, RandomStream& random) {
  using enum StimulusKind;
  // A kind stands here as often as it should come up.
  constexpr std::array kHardKinds{kRange,     kRange,     kCancel,   kCancel, kCancel,
                                  kCarry,     kEdge,      kEdge,     kEdge,   kEdge,
                                  kEdge,      kFloor,     kFloor,    kTie,    kTie,
                                  kSubnormal, kSubnormal, kOverflow, kZero,   kSpecial};
  if (asked == kMix && random.one_in(8)) return kRandom;
  return asked == kMix || asked == kHard ? random.pick(kHardKinds) : asked;
}

int draw_depth(int block, RandomStream& random) {
  switch (random.between(0, 9)) {
    case 0:
      return random.between(1, block);
    case 1:
      return 2 * block;
    case 2:
      return random.between(block + 1, 3 * block + 1);
    default:
      return block;
  }
}

void fill_padding(const Format& format, std::span<Code> codes, RandomStream& random) {
  if (format.padding_bits == 0) return;
  for (Code& code : codes) code |= random.bits(format.padding_bits);
}

}  // namespace

Dot stimulus_at(const Unit& unit, const StimulusOptions& options, std::uint64_t index) {
  RandomStream random(options.seed, index);
  const StimulusKind kind = draw_kind(options.kind, random);
  const int block = static_cast<int>(block_depth(unit));
  const int depth = options.depth ? *options.depth : draw_depth(block, random);

  DotBuilder builder(unit, depth, random);
  // Terms meet only if they share a block or a group, so often they keep to a short stretch.
  if (depth > 3 * block + 1 ? !random.one_in(4) : random.one_in(4)) {
    const int count = std::min(depth, random.one_in(2) ? block : std::max(block / 4, 4));
    builder.confine(random.between(0, depth / count - 1) * count, count);
  }
  follow_recipe(kind, unit, random, builder);

  Dot dot = std::move(builder.dot());
  if (kind != StimulusKind::kRandom && random.one_in(4)) {
    fill_padding(unit.a, dot.a, random);
    fill_padding(unit.b, dot.b, random);
    fill_padding(unit.c_format(), {&dot.c, 1}, random);
  }
  dot.position = index;
  return dot;
}

std::vector<Dot> make_stimulus(const Unit& unit, const StimulusOptions& options,
                               std::size_t count) {
  std::vector<Dot> dots;
  dots.reserve(count);
  for (std::size_t i = 0; i < count; ++i) dots.push_back(stimulus_at(unit, options, i));
  return dots;
}

}  // namespace mmalab
