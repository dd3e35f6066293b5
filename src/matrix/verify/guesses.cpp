#include "matrix/verify/guesses.h"

#include <algorithm>
#include <set>

#include "matrix/gemm/plan.h"
#include "matrix/kernels/kernels.h"
#include "support/random.h"

namespace mmalab {
namespace {

// cuBLASLt has its vector kernels for one row or column; a user may have kept a few of them.
constexpr std::size_t kMostVectorLines = 8;
constexpr std::size_t kShortestSplit = 16;

struct SplitCount {
  std::size_t parts;
  int rarity;
};
// The first kUsualSplits are tried on every unit, and the others with named kernels alone.
constexpr std::array<SplitCount, 17> kSplitCounts{{{2, 1},
                                                   {4, 1},
                                                   {3, 2},
                                                   {8, 2},
                                                   {5, 2},
                                                   {6, 2},
                                                   {16, 2},
                                                   {7, 3},
                                                   {9, 3},
                                                   {10, 3},
                                                   {11, 3},
                                                   {12, 3},
                                                   {13, 3},
                                                   {14, 3},
                                                   {15, 3},
                                                   {24, 3},
                                                   {32, 3}}};
constexpr std::size_t kUsualSplits = 7;
constexpr std::size_t kLastUnbrokenSplit = 6;
// cuBLASLt may choose any count for a deep K, and there are too many to try with every kernel at
// first.
constexpr std::size_t kMostSplitsBlind = 64;
constexpr std::size_t kMostSplitsNamed = 256;
constexpr std::size_t kShortestRareSplit = 64;
constexpr int kRareSplitRarity = 4;
constexpr std::size_t kFirstRareSplit = 17;
// A larger D keeps a GPU busy without them.
constexpr std::size_t kMostElementsSplitFinely = 1 << 20;

// Each run of products counts with its place in a block, so blocks of zeros do not count.
std::uint64_t chain_effect(const GemmPlan& plan, DepthRange range) {
  const std::size_t block = plan.problem.unit.k.value_or(plan.problem.unit.n_fma);
  std::uint64_t hash = plan.c_entry == CEntry::kUnit && range.first == plan.c_place ? 1 : 0;
  if (plan.walk.empty()) return random_at(hash, range.first, 0);
  for (std::size_t i = 0, next = kZeroProduct, next_lane = 0; i < range.count; ++i) {
    const std::size_t k = plan.walk[range.first + i];
    if (k == kZeroProduct) continue;
    if (k != next || i % block != next_lane) hash = random_at(hash, k, i % block);
    next = k + 1;
    next_lane = (i + 1) % block;
  }
  return hash;
}

// The program run on hashes, which gives the same for schedules that differ only in name, as when
// two tile depths cut K alike. An empty list's sum is the hash 0.
std::uint64_t effect_of(const GemmPlan& plan) {
  using enum Operation::Kind;
  std::vector<std::uint64_t> stack;
  std::array<std::uint64_t, kProgramRegisters> registers{};
  const auto pop = [&] {
    const std::uint64_t top = stack.back();
    stack.pop_back();
    return top;
  };
  for (const auto [kind, stage, index] : plan.operations) {
    if (kind == kSave) {
      registers[index] = pop();
    } else if (kind == kCopy || kind == kTake) {
      stack.push_back(registers[index]);
    } else if (kind == kChain) {
      stack.push_back(chain_effect(plan, plan.chains[index]));
    } else if (kind == kRound || kind == kRoundAsD) {
      const Format& format = kind == kRound ? plan.formats[index] : plan.problem.d_format();
      if (format != plan.working)
        stack.back() = random_at(stack.back(), std::hash<std::string>()(format.name));
    } else if (kind == kAdd || kind == kMultiply || kind == kFma) {
      const std::uint64_t addend = kind == kFma ? pop() : 0;
      const std::uint64_t x = pop();
      const std::uint64_t y = pop();
      stack.push_back(kind == kAdd && (x == 0 || y == 0) ? x + y : random_at(x + y, kind, addend));
    } else {
      stack.push_back(kind == kZero && stage == Operation::Stage::kReduce ? 0
                                                                          : random_at(index, kind));
    }
  }
  return stack.back();
}

Schedule with_ending_of(Schedule schedule, const Schedule& ending) {
  schedule.c_order = ending.c_order;
  schedule.epilogue = ending.epilogue;
  schedule.epilogue_formula = ending.epilogue_formula;
  schedule.promotion = ending.promotion;
  return schedule;
}

class Guesser {
 public:
  Guesser(const Product& product, const SharedDatapath& datapath, const std::optional<Format>& out,
          const std::string& settings, std::string& obstacle)
      : problem_(product.problem(0)), datapath_(datapath), out_(out), obstacle_(obstacle) {
    problem_.unit = datapath.unit();
    const auto [kernel, others] = kernel_and_settings(settings);
    settings_ = others;
    given_ = parse_schedule(others, datapath.design->formats);
    if (!kernel.empty()) named_ = choose_kernel(kernel);
  }

  std::vector<Guess> guess(Breadth breadth) {
    tries_every_split_ = breadth == Breadth::kEverySplit;
    const bool only_plain = breadth == Breadth::kLikeliest;
    std::vector<Guess> orders =
        named_ ? named_orders(*named_) : usual_orders(breadth >= Breadth::kAll);
    std::ranges::stable_sort(orders, {}, &Guess::rarity);
    std::vector<Guess> guesses;
    if (named_) {
      for (const Guess& order : orders) {
        if (!only_plain || guesses.empty()) keep_if_new(order, guesses);
      }
      return guesses;
    }
    // Orders and endings are each thinned out alone, since there are many more of their pairs.
    std::vector<Guess> distinct;
    for (const Guess& order : orders) {
      if (!only_plain || distinct.empty()) keep_if_new(order, distinct);
    }
    if (distinct.empty()) return distinct;
    const std::vector<Guess> endings = endings_for(distinct.front());
    if (endings.size() == 1) return distinct;
    effects_.clear();
    for (const Guess& ending : endings) {
      for (Guess order : distinct) {
        order.schedule = with_ending_of(order.schedule, ending.schedule);
        order.kernels.insert(order.kernels.end(), ending.kernels.begin(), ending.kernels.end());
        order.rarity += ending.rarity;
        keep_if_new(order, guesses);
      }
    }
    return guesses;
  }

 private:
  void keep_if_new(Guess guess, std::vector<Guess>& kept) {
    Schedule& schedule = guess.schedule;
    try {
      schedule.out = out_;
      if (!problem_.c) schedule.c_order = COrder::kAuto;
      if (schedule.split_k == 1 && given_.split_k == 1) schedule.split_align.reset();
      schedule = parse_schedule(settings_, datapath_.design->formats, schedule);
      problem_.schedule = schedule;
      const GemmPlan plan(problem_);
      // Where tiles leave fewer parts than were asked for, that smaller count is tried too.
      const std::size_t parts = plan.splits.size();
      if (given_.split_k == 1 && !named_ && parts > 0 && parts < schedule.split_k &&
          parts <= kLastUnbrokenSplit)
        return;
      if (effects_.insert(effect_of(plan)).second) kept.push_back(std::move(guess));
    } catch (const Error& error) {
      if (obstacle_.empty()) obstacle_ = error.what();
    }
  }

  bool suits(const Kernel& kernel) const {
    const auto& bits = kernel.operand_bits;
    if (!bits.empty() && std::ranges::count(bits, problem_.unit.a.bits()) == 0) return false;
    if (kernel.is_for_vectors &&
        std::min(problem_.a.rows(), problem_.b.cols()) > kMostVectorLines) {
      return false;
    }
    return std::ranges::any_of(datapath_.units, [&](const NamedUnit& named) {
      return (kernel.instr.empty() ? !is_plain_core(named) : kernel.instr == named.instr) &&
             (kernel.archs.empty() ? may_be_nvidia(named)
                                   : std::ranges::count(kernel.archs, named.design) > 0);
    });
  }

  std::vector<Guess> usual_orders(bool with_kernels) const {
    const Unit& unit = problem_.unit;
    std::vector<Guess> orders{{}};
    if (unit.acc.is_integer()) return orders;
    for (const std::size_t promote : std::set{unit.n_fma, 32, 64, 128, 256}) {
      if (promote == 1 || promote >= problem_.a.cols()) continue;
      orders.push_back({{.promote = promote}, {}, promote == 128 && unit.a.bits() == 8 ? 0 : 1});
    }
    for (const std::optional<std::size_t> tile : {std::optional<std::size_t>(), {32}, {64}}) {
      add_splits({{.split_align = tile}}, std::span(kSplitCounts).first(kUsualSplits), orders);
    }
    for (const Kernel& kernel : builtin_kernels()) {
      if (!with_kernels || !suits(kernel)) continue;
      for (Guess order : named_orders({&kernel})) {
        order.schedule = with_ending_of(order.schedule, {});
        // Many kernels walk K in the usual way, and would lend it their names.
        if (order.schedule.steps.empty() && kernel.instr.empty()) order.kernels.clear();
        orders.push_back(std::move(order));
      }
    }
    return orders;
  }

  std::vector<Guess> named_orders(const KernelChoice& choice) const {
    std::vector<Guess> orders;
    for (const KernelChoice& variant : choice.variants()) {
      const Guess whole{parse_schedule(variant.schedule()),
                        {variant.text()},
                        choice.kernel->rarity + (variant.text() == choice.text() ? 0 : 1)};
      const bool is_serial = whole.schedule.split_order == SplitOrder::kSerial;
      if (!is_serial || named_) orders.push_back(whole);
      // Without an epilogue, serial split-K is reduce with D's format.
      const bool has_epilogue = problem_.c || problem_.bias || given_.alpha != 1;
      if (is_serial ? has_epilogue || named_ : choice.kernel->splits) {
        add_splits(whole, split_counts_for(whole), orders);
      }
    }
    return orders;
  }

  std::vector<SplitCount> split_counts_for(const Guess& whole) const {
    std::vector<SplitCount> counts(kSplitCounts.begin(), kSplitCounts.end());
    const bool is_likeliest = whole.rarity == 0 && whole.schedule.steps.empty();
    const std::size_t most = named_                               ? kMostSplitsNamed
                             : is_likeliest || tries_every_split_ ? kMostSplitsBlind
                                                                  : 0;
    for (std::size_t parts = 2; parts <= std::min(most, problem_.a.cols() / kShortestRareSplit);
         ++parts) {
      if (std::ranges::count(kSplitCounts, parts, &SplitCount::parts) == 0)
        counts.push_back({parts, kRareSplitRarity});
    }
    return counts;
  }

  void add_splits(const Guess& whole, std::span<const SplitCount> counts,
                  std::vector<Guess>& orders) const {
    const std::size_t given = given_.split_k;
    const bool is_narrow = out_ && !holds_values_of(*out_, problem_.unit.acc) &&
                           whole.schedule.split_order != SplitOrder::kSerial;
    const SplitCount only{given, 0};
    for (const auto& [parts, rarity] : given > 1 ? std::span(&only, 1) : counts) {
      if (given == 1 && problem_.a.cols() < kShortestSplit * parts) continue;
      const auto add = [&, count = parts, usual = rarity](bool partial, bool reduce) {
        Guess& order = orders.emplace_back(whole);
        order.schedule.split_k = count;
        if (partial) order.schedule.partial = out_;
        if (reduce) order.schedule.reduce = out_;
        order.rarity += usual + (partial && reduce ? 2 : 0);
      };
      add(false, false);
      if (!is_narrow) continue;
      add(false, true);
      add(true, false);
      if (whole.kernels.empty()) add(true, true);
    }
  }

  std::vector<Guess> endings_for(const Guess& plainest) {
    std::vector<Guess> endings{
        {},
        {{.c_order = COrder::kLast}},
        {{.c_order = COrder::kLast, .epilogue = Epilogue::kSeparate}, {}, 1}};
    for (const Kernel& kernel : builtin_kernels()) {
      const Schedule schedule = parse_schedule(KernelChoice{&kernel}.schedule());
      const auto& bits = kernel.operand_bits;
      const auto& formula = schedule.epilogue_formula;
      const bool has_work = schedule.promotion || (formula && formula->uses("sa") > 0)
                                ? problem_.factor_a || problem_.factor_b
                                : formula && (problem_.c || problem_.bias);
      if (has_work && (bits.empty() || std::ranges::count(bits, problem_.unit.a.bits()) > 0)) {
        endings.push_back({schedule, {kernel.name}, 1});
      }
    }
    effects_.clear();
    std::vector<Guess> distinct;
    for (Guess& ending : endings) {
      ending.schedule = with_ending_of(plainest.schedule, ending.schedule);
      keep_if_new(ending, distinct);
    }
    return distinct;
  }

  GemmProblem problem_;
  const SharedDatapath& datapath_;
  std::optional<Format> out_;
  std::string& obstacle_;
  std::string settings_;  // but for the kernel
  Schedule given_;        // those settings alone
  std::optional<KernelChoice> named_;
  bool tries_every_split_ = false;
  std::set<std::uint64_t> effects_;
};

}  // namespace

bool invites_rare_splits(const Product& product, std::string_view settings) {
  const auto [kernel, others] = kernel_and_settings(settings);
  return product.depth() >= kFirstRareSplit * kShortestRareSplit &&
         checked_size(product.shape()) <= kMostElementsSplitFinely && kernel.empty() &&
         others.find("split_k") == std::string::npos;
}

std::vector<Guess> guesses_for(const Product& product, const SharedDatapath& datapath,
                               const std::optional<Format>& out, const std::string& settings,
                               Breadth breadth, std::string& obstacle) {
  return Guesser(product, datapath, out, settings, obstacle).guess(breadth);
}

}  // namespace mmalab
