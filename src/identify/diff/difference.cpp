#include "identify/diff/difference.h"

#include "fast/fast.h"
#include "support/random.h"

namespace mmalab {
namespace {

BatchTest tells_apart(const Unit& x, const Unit& y) {
  return [first = std::shared_ptr(make_fast_engine(x)),
          second = std::shared_ptr(make_fast_engine(y))](std::span<const Dot> dots) {
    const std::vector<Code> from_first = results_of(*first, dots);
    const std::vector<Code> from_second = results_of(*second, dots);
    std::vector<bool> differs(dots.size());
    for (std::size_t i = 0; i < dots.size(); ++i) differs[i] = from_first[i] != from_second[i];
    return differs;
  };
}

// Now and then, a K beyond the generator's own, which end at three blocks whatever k is.
std::optional<int> deep_depth(const Unit& x, const Unit& y, std::uint64_t seed,
                              std::uint64_t index) {
  // Shrinking holds hundreds of copies of a vector.
  constexpr int kLargestDepth = 8192;
  constexpr std::uint64_t kPeriod = 32;
  constexpr int kUsualReach = 512;
  const auto reach_of = [](const Unit& unit) {
    return std::min(std::max(unit.n_fma, unit.k.value_or(0)), kLargestDepth - 1);
  };
  // The longer they are, the rarer. They come in pairs, to be aimed at both units.
  if (index % (kPeriod * (1 + std::max(reach_of(x), reach_of(y)) / kUsualReach)) / 2 != 1) {
    return std::nullopt;
  }
  RandomStream random(mix_bits(seed), index);
  const int reach = reach_of(random.one_in(2) ? x : y);
  return random.between(reach + 1,
                        std::min(2 * reach + 4 * std::max(x.n_fma, y.n_fma), kLargestDepth));
}

}  // namespace

std::optional<Dot> find_difference(const Unit& x, const Unit& y, const DifferenceSearch& search,
                                   std::size_t* largest_depth) {
  const auto prepare = [&](Dot& dot) {
    dot.position = 0;
    if (largest_depth != nullptr) *largest_depth = std::max(*largest_depth, dot.a.size());
  };
  return find_vector(x, y, search, prepare, tells_apart(x, y));
}

std::optional<Dot> find_vector(const Unit& x, const Unit& y, const DifferenceSearch& search,
                               const std::function<void(Dot&)>& prepare, const BatchTest& test) {
  constexpr std::uint64_t kBatch = 512;
  std::vector<Dot> dots;
  for (std::uint64_t index = 0; index < search.count;) {
    dots.clear();
    for (; index < search.count && dots.size() < kBatch; ++index) {
      const auto depth = search.goes_deep ? deep_depth(x, y, search.seed, index) : std::nullopt;
      dots.push_back(stimulus_at(index % 2 == 0 ? x : y, {search.seed, search.kind, depth}, index));
      prepare(dots.back());
    }
    const std::vector<bool> differs = test(dots);
    const Dot* least = nullptr;
    for (std::size_t i = 0; i < dots.size(); ++i) {
      if (differs[i] && (least == nullptr || size_of(x, dots[i]) < size_of(x, *least))) {
        least = &dots[i];
      }
    }
    if (least != nullptr) return shrink(x, {*least}, test).front();
  }
  return std::nullopt;
}

Dot shrink_difference(const Unit& x, const Unit& y, const Dot& dot) {
  return shrink(x, {dot}, tells_apart(x, y)).front();
}

}  // namespace mmalab
