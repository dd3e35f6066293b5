#include "compare/difference.h"

#include "compare/shrink.h"
#include "fast/fast.h"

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

}  // namespace

std::vector<Code> results_of(Engine& engine, std::span<const Dot> dots) {
  std::vector<Code> d(dots.size());
  engine.evaluate(dots, d);
  return d;
}

std::optional<Dot> find_difference(const Unit& x, const Unit& y, const DifferenceSearch& search) {
  constexpr std::uint64_t kBatch = 512;
  const BatchTest test = tells_apart(x, y);
  std::vector<Dot> dots;
  for (std::uint64_t index = 0; index < search.count;) {
    dots.clear();
    for (; index < search.count && dots.size() < kBatch; ++index) {
      dots.push_back(stimulus_at(index % 2 == 0 ? x : y, {search.seed, search.kind}, index));
      dots.back().position = 0;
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
