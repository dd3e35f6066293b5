#include "identify/diff/fingerprint.h"

#include <map>

#include "fast/fast.h"
#include "identify/diff/shrink.h"

namespace mmalab {
namespace {

class PairJudge {
 public:
  explicit PairJudge(std::span<const Unit> units) : units_(units) {}

  // For each vector, those of `pairs` that it splits.
  std::vector<std::vector<UnitPair>> split_by(std::span<const Dot> dots,
                                              const std::vector<UnitPair>& pairs) {
    std::map<std::size_t, std::vector<Code>> results;
    const auto results_for = [&](std::size_t unit) -> const std::vector<Code>& {
      if (!engines_.contains(unit)) engines_[unit] = make_fast_engine(units_[unit]);
      if (!results.contains(unit)) results[unit] = results_of(*engines_[unit], dots);
      return results[unit];
    };
    std::vector<std::vector<UnitPair>> split(dots.size());
    for (const UnitPair& pair : pairs) {
      const std::vector<Code>& first = results_for(pair.first);
      const std::vector<Code>& second = results_for(pair.second);
      for (std::size_t i = 0; i < dots.size(); ++i) {
        if (first[i] != second[i]) split[i].push_back(pair);
      }
    }
    return split;
  }

 private:
  std::span<const Unit> units_;
  std::map<std::size_t, std::unique_ptr<Engine>> engines_;
};

std::vector<Dot> fingerprint_candidates(std::span<const Unit> units,
                                        const std::vector<UnitPair>& pairs,
                                        const DifferenceSearch& search) {
  constexpr std::uint64_t kCandidates = 20'000;
  std::vector<Dot> dots;
  for (std::uint64_t i = 0; i < std::min(search.count, kCandidates); ++i) {
    const UnitPair& pair = pairs[i / 2 % pairs.size()];
    dots.push_back(
        stimulus_at(units[i % 2 == 0 ? pair.first : pair.second], {search.seed, search.kind}, i));
    dots.back().position = 0;
  }
  return dots;
}

}  // namespace

Fingerprint find_fingerprint(std::span<const Unit> units, std::vector<UnitPair> pairs,
                             const DifferenceSearch& search) {
  Fingerprint found;
  std::erase_if(pairs, [&](const UnitPair& pair) {
    const bool is_same = units[pair.first] == units[pair.second];
    if (is_same) found.left.push_back(pair);
    return is_same;
  });
  if (pairs.empty()) return found;
  const Unit& formats = units[pairs.front().first];
  PairJudge judge(units);
  std::vector<Dot> pool;
  if (pairs.size() > 1) pool = fingerprint_candidates(units, pairs, search);

  while (!pairs.empty()) {
    const auto split = judge.split_by(pool, pairs);
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < pool.size(); ++i) {
      const std::size_t most = best ? split[*best].size() : 0;
      const bool is_smaller_tie = best && split[i].size() == most &&
                                  size_of(formats, pool[i]) < size_of(formats, pool[*best]);
      if (split[i].size() > most || is_smaller_tie) best = i;
    }
    if (!best) {
      const UnitPair pair = pairs.front();
      if (auto dot = find_difference(units[pair.first], units[pair.second], search,
                                     &found.largest_depth[pair])) {
        pool.push_back(std::move(*dot));
      } else {
        found.left.push_back(pair);
        found.tried = search.count;
        pairs.erase(pairs.begin());
      }
      continue;
    }
    const auto splits_as_many = [&](std::span<const Dot> dots) {
      std::vector<bool> holds;
      for (const auto& own : judge.split_by(dots, pairs)) {
        holds.push_back(own.size() >= split[*best].size());
      }
      return holds;
    };
    found.dots.push_back(shrink(formats, {pool[*best]}, splits_as_many).front());
    const auto done = judge.split_by({&found.dots.back(), 1}, pairs).front();
    std::erase_if(pairs, [&](const UnitPair& pair) { return std::ranges::count(done, pair) > 0; });
  }
  return found;
}

}  // namespace mmalab
