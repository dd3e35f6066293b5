#include "identify/probe/scoreboard.h"

#include <utility>

#include "fast/fast.h"
#include "model/engine/ref.h"
#include "support/workers.h"

namespace mmalab {
namespace {

struct Runner {
  const Unit* unit = nullptr;
  std::unique_ptr<Engine> engine;
  std::vector<std::size_t> wrong;
  std::size_t mended = 0;  // of the current design's mismatches
  std::size_t broken = 0;  // of its matches
  double gain = 0;         // mended less broken, scaled up to all the observations
  std::uint64_t work = 0;  // in this heat
  bool is_racing = false;
};

struct Heat {
  std::size_t rows;  // of the mismatches, and as many of the matches
  std::size_t survivors;
};
constexpr std::array<Heat, 4> kHeats{{{32, 16}, {128, 5}, {512, 2}, {SIZE_MAX, 1}}};

// A few rows of many lengths leave most of the fast engine's lanes empty.
std::unique_ptr<Engine> engine_for_few_rows(const Unit& unit) {
  return unit.wiring == Wiring::kExact ? make_fast_engine(unit) : make_ref_engine(unit);
}
constexpr std::size_t kFirstFastHeat = 2;

// Leaves those for which `run` is true, in their order, so the number of threads changes nothing.
void race(std::vector<Runner>& runners, std::uint64_t& work,
          const std::function<bool(Runner&)>& run) {
  static const int threads = std::min(thread_count(0), 8);
  run_workers(runners.size(), 0, threads, nullptr, [&](TaskQueue& queue) {
    while (const auto task = queue.next()) runners[*task].is_racing = run(runners[*task]);
  });
  for (Runner& runner : runners) work += std::exchange(runner.work, 0);
  std::erase_if(runners, [](const Runner& runner) { return !runner.is_racing; });
}

}  // namespace

Scoreboard::Scoreboard(Observations observations, std::uint64_t seed, std::uint64_t& work)
    : observations_(std::move(observations)), random_(seed, 1), work_(work) {}

std::vector<std::size_t> Scoreboard::mismatches(Engine& engine, const Unit& unit, std::size_t first,
                                                std::size_t end, std::uint64_t& work) const {
  constexpr std::size_t kWorkPerBlock = 8;
  for (const Dot& dot : observations_.dots().subspan(first, end - first)) {
    work += ((dot.a.size() - 1) / unit.n_fma + 1) * (unit.n_fma + kWorkPerBlock);
  }
  return observations_.mismatches(engine, unit.acc, first, end);
}

void Scoreboard::stand_at(const Unit& unit) {
  adopt(unit, mismatches(*make_fast_engine(unit), unit, 0, observations_.size(), work_));
}

void Scoreboard::adopt(const Unit& unit, std::vector<std::size_t> wrong) {
  current_ = {unit, wrong.size()};
  std::vector<bool> is_wrong(observations_.size());
  for (const std::size_t i : wrong) is_wrong[i] = true;
  std::vector<std::size_t> order = std::move(wrong);
  for (std::size_t i = 0; i < is_wrong.size(); ++i) {
    if (!is_wrong[i]) order.push_back(i);
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::size_t first = i < current_.wrong ? 0 : current_.wrong;
    std::swap(order[i], order[first + random_.next() % (i - first + 1)]);
  }
  observations_.reorder(order);
}

bool Scoreboard::try_move(const Move& move) {
  constexpr std::uint64_t kWorkPerEngine = 1000;
  constexpr std::size_t kStartersAtOnce = 256;
  const std::size_t wrong = current_.wrong;
  const std::size_t right = observations_.size() - wrong;
  if (wrong == 0) return false;

  // Runs the rows of one heat, and says whether the design is still in the race.
  const auto run = [&](Runner& runner, std::size_t done, std::size_t rows) {
    const auto rerun = [&](std::size_t first, std::size_t count) {
      const auto found = mismatches(*runner.engine, *runner.unit, first + std::min(done, count),
                                    first + std::min(rows, count), runner.work);
      runner.wrong.insert(runner.wrong.end(), found.begin(), found.end());
      return found.size();
    };
    runner.mended += std::min(rows, wrong) - std::min(done, wrong) - rerun(0, wrong);
    if (runner.mended == 0) return false;
    runner.broken += rerun(wrong, right);
    const auto scaled = [&](std::size_t found, std::size_t count) {
      return found == 0 ? 0.0 : static_cast<double>(found * count) / std::min(rows, count);
    };
    runner.gain = scaled(runner.mended, wrong) - scaled(runner.broken, right);
    constexpr std::size_t kLuck = 3;  // as many broken may be an unlucky sample
    return runner.broken < wrong && (runner.gain > 0 || runner.broken <= kLuck);
  };

  std::vector<Runner> runners;
  const auto keep_leaders = [&](std::size_t count) {
    std::ranges::stable_sort(runners, std::ranges::greater{}, &Runner::gain);
    if (runners.size() > count) runners.resize(count);
  };
  for (auto next = move.begin(); next != move.end();) {
    std::vector<Runner> starters;
    for (; next != move.end() && starters.size() < kStartersAtOnce; ++next) {
      if (*next != current_.unit && allows(*next)) starters.push_back({&*next});
    }
    race(starters, work_, [&](Runner& runner) {
      runner.work = kWorkPerEngine;
      try {
        runner.engine = engine_for_few_rows(*runner.unit);
      } catch (const Error&) {
        return false;  // these knobs make no sense together
      }
      return run(runner, 0, kHeats.front().rows);
    });
    std::ranges::move(starters, std::back_inserter(runners));
    keep_leaders(kHeats.front().survivors);
  }
  for (std::size_t heat = 1; heat < kHeats.size(); ++heat) {
    keep_leaders(kHeats[heat - 1].survivors);
    race(runners, work_, [&](Runner& runner) {
      if (heat == kFirstFastHeat) runner.engine = make_fast_engine(*runner.unit);
      return run(runner, kHeats[heat - 1].rows, kHeats[heat].rows);
    });
  }
  keep_leaders(1);
  if (runners.empty() || runners.front().wrong.size() >= wrong) return false;
  adopt(*runners.front().unit, std::move(runners.front().wrong));
  return true;
}

}  // namespace mmalab
