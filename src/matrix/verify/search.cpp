#include "matrix/verify/search.h"

#include <algorithm>
#include <map>

#include "matrix/verify/claim.h"
#include "matrix/verify/datapaths.h"
#include "matrix/verify/digest.h"
#include "matrix/verify/emulated_sample.h"
#include "matrix/verify/guesses.h"

namespace mmalab {
namespace {

constexpr std::size_t kFirstSample = 16;
constexpr std::size_t kSecondSample = 256;
constexpr std::size_t kNearMissesKept = 16;
constexpr std::size_t kClosestShown = 3;
constexpr std::size_t kCounterexamplesPerCheck = 32;
// Whole checks stop once this many have matched and this many products have been computed.
constexpr std::size_t kMatchesBeforeStop = 16;
constexpr double kProductsBeforeStop = 0x1p35;
// The search for a digest gives up likewise.
constexpr std::size_t kDigestsBeforeStop = 100;
constexpr double kDigestProductsBeforeStop = 0x1p38;

Heartbeat search_heartbeat(const CheckOptions& options) {
  return [&options] {
    if (options.gemm.progress) options.gemm.progress(0);
  };
}

// The options for a part of the work, whose progress is reported as that of the whole.
CheckOptions search_stage(const CheckOptions& whole, double first, double size) {
  CheckOptions options = whole;
  if (const auto& progress = whole.gemm.progress) {
    progress(first);
    options.gemm.progress = [&progress, first, size](double done) {
      progress(first + done * size);
    };
  }
  return options;
}

bool is_closer(const Candidate& x, const Candidate& y) {
  return std::pair(x.verdict.mismatches, x.verdict.distance) <
         std::pair(y.verdict.mismatches, y.verdict.distance);
}

// Only the operands of the elements that are checked need to be converted.
Operands operands_in_scope(Operands operands, const Array& claimed, const CheckOptions& options) {
  if (auto scope = Claim(claimed, product_shape(operands)).scope(options)) {
    operands.wanted = std::make_shared<const std::vector<std::size_t>>(std::move(*scope));
  }
  return operands;
}

SearchSpace with_every_split(SearchSpace space) {
  space.has_every_split = true;
  return space;
}

// Neighbouring elements of two rows, which cost far less than as many lone ones.
std::vector<std::size_t> grid_sample(const Shape& shape, std::uint64_t seed) {
  const std::size_t columns = shape.back();
  const std::size_t first = sample_of(columns - kFirstSample + 1, 1, seed).front();
  std::vector<std::size_t> flats;
  for (const std::size_t row : sample_of(checked_size(shape) / columns, 2, seed)) {
    for (std::size_t i = 0; i < kFirstSample; ++i) flats.push_back(row * columns + first + i);
  }
  return flats;
}

class Search {
 public:
  Search(const Array& claimed, const Shape& shape, const CheckOptions& options)
      : claimed_(claimed), options_(options) {
    // Samples lie within the user's own, so that no element outside it decides anything.
    const auto scope = Claim(claimed, shape).scope(options);
    first_sample_ = !scope && !shape.empty() && shape.back() >= kFirstSample
                        ? grid_sample(shape, options.seed)
                        : sample_within(scope, checked_size(shape), kFirstSample, options.seed);
    second_sample_ = sample_within(scope, checked_size(shape), kSecondSample, options.seed);
  }

  SearchResult run(std::vector<Candidate>& candidates) {
    SearchResult result{.tried = candidates.size()};
    for (Candidate& candidate : candidates) field_.push_back(&candidate);
    screen(first_sample_, kNearMissesKept, 0, 0.5);

    double products = 0;
    const double part = 0.4 / field_.size();
    for (std::size_t i = 0; i < field_.size() && field_[i]->verdict.mismatches == 0; ++i) {
      Candidate& candidate = *field_[i];
      if (!passes_hard_elements(candidate, search_stage(options_, 0.5 + i * part, 0))) continue;
      if (result.matches.size() >= kMatchesBeforeStop && products > kProductsBeforeStop) {
        ++result.unfinished;
        continue;
      }
      check_whole(candidate, search_stage(options_, 0.5 + i * part, part));
      products += static_cast<double>(candidate.verdict.checked) * candidate.product.depth();
      if (candidate.verdict.mismatches == 0) result.matches.push_back(candidate);
    }
    if (result.matches.empty()) result.closest = closest();
    return result;
  }

 private:
  static std::vector<std::size_t> ascending(std::vector<std::size_t> flats) {
    std::ranges::sort(flats);
    flats.erase(std::unique(flats.begin(), flats.end()), flats.end());
    return flats;
  }

  // Keeps the best, and any others that pass.
  void screen(const std::vector<std::size_t>& flats, std::size_t kept, double first, double size) {
    const double part = size / field_.size();
    for (std::size_t i = 0; i < field_.size(); ++i) {
      CheckOptions options = search_stage(options_, first + i * part, part);
      options.most_listed = 0;
      field_[i]->verdict = verify_at(field_[i]->product, claimed_, flats, options);
    }
    std::ranges::stable_sort(field_, is_closer,
                             [](const Candidate* x) -> const Candidate& { return *x; });
    while (field_.size() > kept && field_.back()->verdict.mismatches > 0) field_.pop_back();
  }

  // Where one candidate fails, others that passed the first sample are likely to fail too: a narrow
  // D hides most differences, but not those of sums that lie near a tie.
  bool passes_hard_elements(const Candidate& candidate, CheckOptions options) {
    options.most_listed = kCounterexamplesPerCheck;
    for (std::size_t end = counterexamples_.size(); end > 0;) {
      const std::size_t first = end - std::min(end, kCounterexamplesPerCheck);
      const auto hard = ascending({counterexamples_.data() + first, counterexamples_.data() + end});
      if (verify_at(candidate.product, claimed_, hard, options).mismatches > 0) return false;
      end = first;
    }
    const Verdict verdict = verify_at(candidate.product, claimed_, second_sample_, options);
    remember(verdict);
    return verdict.mismatches == 0;
  }

  void remember(const Verdict& verdict) {
    for (std::size_t i = 0; i < std::min(verdict.differences.size(), kCounterexamplesPerCheck);
         ++i) {
      counterexamples_.push_back(verdict.differences[i].flat);
    }
  }

  void check_whole(Candidate& candidate, CheckOptions options) {
    if (const auto known = whole_.find(&candidate); known != whole_.end()) {
      candidate.verdict = known->second;
      return;
    }
    options.most_listed = std::max(options.most_listed, kCounterexamplesPerCheck);
    Verdict verdict = verify(candidate.product, claimed_, options);
    remember(verdict);
    verdict.differences.resize(std::min(verdict.differences.size(), options_.most_listed));
    candidate.verdict = whole_[&candidate] = verdict;
  }

  // Each whole check shows more elements that tell the remaining candidates apart.
  std::vector<Candidate> closest() {
    std::vector<Candidate> best;
    while (best.size() < kClosestShown && !field_.empty()) {
      const double start = 0.9 + 0.1 * best.size() / kClosestShown;
      if (field_.size() > kNearMissesKept) {
        const std::size_t count = std::min(counterexamples_.size(), 2 * kCounterexamplesPerCheck);
        screen(ascending({counterexamples_.end() - count, counterexamples_.end()}),
               field_.size() / 4 + kNearMissesKept, start, 0);
      }
      std::vector<std::size_t> telling = counterexamples_;
      telling.insert(telling.end(), second_sample_.begin(), second_sample_.end());
      std::vector<Candidate*> others(field_.begin() + std::min(field_.size(), kNearMissesKept),
                                     field_.end());
      field_.resize(field_.size() - others.size());
      screen(ascending(telling), kNearMissesKept, start, 0);
      check_whole(*field_.front(), search_stage(options_, start, 0.1 / kClosestShown));
      best.push_back(*field_.front());
      field_.erase(field_.begin());
      field_.insert(field_.end(), others.begin(), others.end());
    }
    std::ranges::stable_sort(best, is_closer);
    return best;
  }

  const Array& claimed_;
  const CheckOptions& options_;
  std::vector<std::size_t> first_sample_;
  std::vector<std::size_t> second_sample_;
  std::vector<Candidate*> field_;             // still in the running
  std::vector<std::size_t> counterexamples_;  // the latest last
  std::map<const Candidate*, Verdict> whole_;
};

// With its verdict, if its D has the digest.
std::optional<Array> d_with_digest(Candidate& candidate, const std::string& digest,
                                   const CheckOptions& options) {
  if (options.sample) throw Error("a digest covers all of D, so it cannot be sampled");
  const Product& product = candidate.product;
  const Array d = product.run(options.gemm);
  if (d.size() == 0) throw Error("the product is empty: there is nothing to verify");
  if (!has_digest(d, digest)) return std::nullopt;
  candidate.verdict = {product.shape(), product.d_format(), product.d_format(), d.size()};
  return d;
}

std::vector<SharedDatapath> emulating_datapaths(const EmulationMethod& method,
                                                const SearchSpace& space) {
  if (!space.query.a.empty()) return datapaths_for(space.designs, space.query, false);
  std::vector<SharedDatapath> all;
  for (const char* inputs : std::holds_alternative<Ozaki>(method)
                                ? std::vector{"int8"}
                                : std::vector{"tf32", "bf16", "fp16"}) {
    UnitQuery query = space.query;
    query.set_inputs(inputs);
    for (SharedDatapath& datapath : datapaths_for(space.designs, query, false)) {
      if (datapath.unit().acc.bits() >= 32 || !query.acc.empty())
        all.push_back(std::move(datapath));
    }
  }
  return all;
}

// The unit's products that go into one element.
double emulated_cost(const Operands& operands, const EmulationMethod& method) {
  const auto* split = std::get_if<Multiword>(&method);
  const int passes =
      split != nullptr ? split->words * (split->words + 1) / 2 : std::get<Ozaki>(method).moduli;
  const Array a = operands.transpose_a ? transposed(operands.a) : operands.a;
  return static_cast<double>(a.columns()) * passes;
}

}  // namespace

SearchResult search(const Operands& operands, const Array& claimed, const SearchSpace& space,
                    const CheckOptions& options) {
  std::vector<Candidate> candidates = candidates_for(operands_in_scope(operands, claimed, options),
                                                     claimed, space, search_heartbeat(options));
  SearchResult result = Search(claimed, product_shape(operands), options).run(candidates);
  if (result.matches.empty() && !space.has_every_split &&
      invites_rare_splits(candidates.front().product, space.schedule)) {
    candidates.clear();
    return search(operands, claimed, with_every_split(space), options);
  }
  if (!result.matches.empty()) {
    result.rivals = rivals_of(result.matches.front(), claimed, search_stage(options, 0.9, 0));
  }
  return result;
}

SearchResult check_one(const Operands& operands, const Array& claimed, const Design& design,
                       const NamedUnit& named, const std::string& schedule,
                       const CheckOptions& options) {
  const Schedule whole =
      schedule_for_claim(parse_schedule(schedule, design.formats), named.unit, claimed);
  Candidate only{
      {named},
      std::nullopt,
      {operands_in_scope(operands, claimed, options), named, whole, search_heartbeat(options)}};
  only.verdict = verify(only.product, claimed, options);
  SearchResult result{.tried = 1};
  if (only.verdict.mismatches == 0)
    result.rivals = rivals_of(only, claimed, search_stage(options, 1, 0));
  (only.verdict.mismatches == 0 ? result.matches : result.closest).push_back(std::move(only));
  return result;
}

SearchResult search_digest(const Operands& operands, const std::string& digest,
                           const SearchSpace& space, const CheckOptions& options,
                           std::optional<std::size_t> tries) {
  const std::string wanted = parse_sha256(digest);
  std::vector<Candidate> candidates =
      candidates_for_digest(operands, with_every_split(space), search_heartbeat(options));
  const Product& first = candidates.front().product;
  const double products = static_cast<double>(checked_size(first.shape())) * first.depth() + 1;
  const std::size_t count = std::min(
      candidates.size(),
      tries.value_or(std::max(kDigestsBeforeStop,
                              static_cast<std::size_t>(kDigestProductsBeforeStop / products))));
  for (std::size_t i = 0; i < count; ++i) {
    const auto d =
        d_with_digest(candidates[i], wanted, search_stage(options, 1.0 * i / count, 1.0 / count));
    if (!d) continue;
    // With D in hand, finding everything else that gives it is cheap.
    SearchResult found{.tried = i + 1, .matches = {candidates[i]}};
    candidates.clear();
    SearchResult all = search(operands, *d, space, options);
    // D's values may have made that search pass over this schedule.
    return all.matches.empty() ? found : all;
  }
  return {.tried = count, .untried = candidates.size() - count};
}

SearchResult check_digest(const Operands& operands, const std::string& digest, const Design& design,
                          const NamedUnit& named, const std::string& schedule,
                          const CheckOptions& options) {
  const std::string wanted = parse_sha256(digest);
  Schedule whole = parse_schedule(schedule, design.formats);
  const Product product(operands, named, whole, search_heartbeat(options));
  SearchResult result;
  for (const auto& out : whole.out ? std::vector{whole.out} : usual_outs(named.unit, operands)) {
    whole.out = out;
    Candidate candidate{{named}, std::nullopt, product.with(named.unit, whole)};
    ++result.tried;
    if (const auto d = d_with_digest(candidate, wanted, options)) {
      result.rivals = rivals_of(candidate, *d, search_stage(options, 1, 0));
      result.matches.push_back(std::move(candidate));
      break;
    }
  }
  return result;
}

SearchResult check_emulated(const Operands& operands, const std::variant<Array, std::string>& claim,
                            const EmulationMethod& method, const SearchSpace& space, bool is_search,
                            const CheckOptions& options) {
  const Array* claimed = std::get_if<Array>(&claim);
  const auto scope =
      claimed != nullptr ? Claim(*claimed, product_shape(operands)).scope(options) : std::nullopt;
  const auto product_on = [&](const Unit& unit, const Schedule& schedule,
                              std::span<const std::size_t> flats, const GemmOptions& gemm) {
    return Product::of_result(flats.empty()
                                  ? emulated_product(operands, method, unit, schedule, gemm).d
                                  : emulated_sample(operands, flats, method, unit, schedule, gemm),
                              unit, schedule);
  };
  const std::string digest = claimed != nullptr ? "" : parse_sha256(std::get<std::string>(claim));
  const Design& only = space.designs.front();
  const std::vector<SharedDatapath> datapaths =
      is_search
          ? emulating_datapaths(method, space)
          : std::vector<SharedDatapath>{{{unit_for_emulation(only, space.query, method)}, &only}};
  SearchResult result;
  std::string obstacle = "no unit fits these arrays and options";
  for (std::size_t i = 0; i < datapaths.size(); ++i) {
    const SharedDatapath& datapath = datapaths[i];
    Schedule schedule = parse_schedule(space.schedule, datapath.design->formats);
    if (claimed != nullptr) {
      schedule =
          schedule_for_claim(schedule, {.acc = emulated_format(operands, schedule)}, *claimed);
    }
    const CheckOptions stage =
        search_stage(options, 1.0 * i / datapaths.size(), 1.0 / datapaths.size());
    std::optional<Product> product;
    try {
      product = product_on(datapath.unit(), schedule, scope.value_or(std::vector<std::size_t>()),
                           stage.gemm);
    } catch (const Error& error) {
      obstacle = error.what();
      continue;
    }
    ++result.tried;
    Candidate candidate{datapath.units, std::nullopt, *product};
    if (claimed != nullptr) {
      candidate.verdict = verify(candidate.product, *claimed, stage);
    } else if (!d_with_digest(candidate, digest, stage)) {
      continue;
    }
    (candidate.verdict.mismatches == 0 ? result.matches : result.closest)
        .push_back(std::move(candidate));
  }
  if (result.tried == 0) throw Error(obstacle);
  if (!result.matches.empty()) {
    const Product& match = result.matches.front().product;
    const CheckOptions stage = search_stage(options, 1, 0);
    const auto on = [&](const Unit& unit, std::span<const std::size_t> flats) {
      return product_on(unit, match.schedule(), flats, stage.gemm);
    };
    result.rivals =
        rivals_of(result.matches.front(), claimed != nullptr ? *claimed : match.run(), stage,
                  {emulated_cost(operands, method), on, kCostOfALoneEmulatedElement});
  }
  std::ranges::stable_sort(result.closest, is_closer);
  const std::size_t shown =
      result.matches.empty() ? std::min(result.closest.size(), kClosestShown) : 0;
  result.closest.erase(result.closest.begin() + shown, result.closest.end());
  return result;
}

}  // namespace mmalab
