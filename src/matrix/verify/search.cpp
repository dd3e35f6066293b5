#include "matrix/verify/search.h"

#include <algorithm>
#include <map>
#include <set>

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

Heartbeat heartbeat_of(const CheckOptions& options) {
  return [&options] {
    if (options.gemm.progress) options.gemm.progress(0);
  };
}

class Search {
 public:
  Search(const Array& claimed, const CheckOptions& options)
      : claimed_(claimed), options_(options) {}

  SearchResult run(std::vector<Candidate>& candidates) {
    SearchResult result{.tried = candidates.size()};
    for (Candidate& candidate : candidates) field_.push_back(&candidate);
    screen(sample(kFirstSample), 0, 0.4);
    screen(sample(kSecondSample), 0.4, 0.1);

    double products = 0;
    const double part = 0.5 / field_.size();
    for (std::size_t i = 0; i < field_.size() && field_[i]->verdict.mismatches == 0; ++i) {
      Candidate& candidate = *field_[i];
      const std::vector<std::size_t> hard(counterexamples_.begin(), counterexamples_.end());
      if (verify_at(candidate.product, claimed_, hard, stage(0.5 + i * part, 0)).mismatches > 0)
        continue;
      if (result.matches.size() >= kMatchesBeforeStop && products > kProductsBeforeStop) {
        ++result.unfinished;
        continue;
      }
      check_whole(candidate, stage(0.5 + i * part, part));
      products += static_cast<double>(candidate.verdict.checked) * candidate.product.depth();
      if (candidate.verdict.mismatches == 0) result.matches.push_back(candidate);
    }
    if (result.matches.empty()) result.closest = closest();
    return result;
  }

 private:
  // A part of the user's own sample, so that no element outside it decides anything.
  std::vector<std::size_t> sample(std::size_t count) const {
    const std::size_t total = claimed_.size();
    if (!options_.sample || *options_.sample >= total)
      return sample_of(total, count, options_.seed);
    const std::vector<std::size_t> all = sample_of(total, *options_.sample, options_.seed);
    std::vector<std::size_t> part = sample_of(all.size(), count, options_.seed);
    for (std::size_t& index : part) index = all[index];
    return part;
  }

  CheckOptions stage(double first, double size) const {
    CheckOptions options = options_;
    if (const auto& progress = options_.gemm.progress) {
      progress(first);
      options.gemm.progress = [&progress, first, size](double done) {
        progress(first + done * size);
      };
    }
    return options;
  }

  void rank() {
    std::ranges::stable_sort(field_, {}, [](const Candidate* candidate) {
      return std::pair(candidate->verdict.mismatches, candidate->verdict.distance);
    });
  }

  // Keeps those that pass, and the best of the others.
  void screen(const std::vector<std::size_t>& flats, double first, double size) {
    const double part = size / field_.size();
    for (std::size_t i = 0; i < field_.size(); ++i) {
      field_[i]->verdict =
          verify_at(field_[i]->product, claimed_, flats, stage(first + i * part, part));
    }
    rank();
    while (field_.size() > kNearMissesKept && field_.back()->verdict.mismatches > 0)
      field_.pop_back();
  }

  // Where one candidate fails, others that passed the samples are likely to fail too.
  void check_whole(Candidate& candidate, CheckOptions options) {
    if (const auto known = whole_.find(&candidate); known != whole_.end()) {
      candidate.verdict = known->second;
      return;
    }
    options.most_listed = std::max(options.most_listed, kCounterexamplesPerCheck);
    Verdict verdict = verify(candidate.product, claimed_, options);
    for (std::size_t i = 0; i < std::min(verdict.differences.size(), kCounterexamplesPerCheck);
         ++i) {
      counterexamples_.insert(verdict.differences[i].flat);
    }
    verdict.differences.resize(std::min(verdict.differences.size(), options_.most_listed));
    candidate.verdict = whole_[&candidate] = verdict;
  }

  std::vector<Candidate> closest() {
    std::set<std::size_t> telling = counterexamples_;
    for (const std::size_t flat : sample(kSecondSample)) telling.insert(flat);
    if (!counterexamples_.empty()) screen({telling.begin(), telling.end()}, 0.9, 0);
    field_.resize(std::min(field_.size(), kClosestShown));
    const double part = 0.1 / field_.size();
    for (std::size_t i = 0; i < field_.size(); ++i)
      check_whole(*field_[i], stage(0.9 + i * part, part));
    rank();
    std::vector<Candidate> best;
    for (const Candidate* candidate : field_) best.push_back(*candidate);
    return best;
  }

  const Array& claimed_;
  const CheckOptions& options_;
  std::vector<Candidate*> field_;  // still in the running
  std::set<std::size_t> counterexamples_;
  std::map<const Candidate*, Verdict> whole_;
};

}  // namespace

SearchResult search(const Operands& operands, const Array& claimed, const SearchSpace& space,
                    const CheckOptions& options) {
  if (options.sample == 0U) throw Error("a sample needs at least one element");
  std::vector<Candidate> candidates =
      candidates_for(operands, claimed, space, heartbeat_of(options));
  return Search(claimed, options).run(candidates);
}

SearchResult check_one(const Operands& operands, const Array& claimed, const Design& design,
                       const NamedUnit& named, const std::string& schedule,
                       const CheckOptions& options) {
  require_claim_shape(claimed, product_shape(operands));
  const Schedule whole =
      schedule_for_claim(parse_schedule(schedule, design.formats), named.unit, claimed);
  Candidate only{{named}, std::nullopt, {operands, named.unit, whole, heartbeat_of(options)}};
  only.verdict = verify(only.product, claimed, options);
  SearchResult result{.tried = 1};
  (only.verdict.mismatches == 0 ? result.matches : result.closest).push_back(std::move(only));
  return result;
}

}  // namespace mmalab
