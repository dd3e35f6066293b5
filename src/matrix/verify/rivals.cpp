#include "matrix/verify/rivals.h"

#include <algorithm>

#include "matrix/verify/claim.h"
#include "matrix/verify/datapaths.h"
#include "model/designs/catalog.h"

namespace mmalab {
namespace {

// Rivals may add a second or two to a check.
constexpr double kProductsAtOnce = 0x1p27;
constexpr double kProductsIfNoneDiffer = 0x1p31;
constexpr std::size_t kFewestCompared = 256;

bool has_formats_of(const Unit& unit, const Unit& other) {
  return unit.a == other.a && unit.b == other.b && unit.acc == other.acc &&
         unit.c_format() == other.c_format() && unit.scale == other.scale;
}

}  // namespace

std::vector<RivalVerdict> rivals_of(const Candidate& match, const Array& claimed,
                                    const CheckOptions& options, Rerun rerun) {
  const Product& product = match.product;
  if (!rerun.on) {
    rerun = {static_cast<double>(product.depth()),
             [&](const Unit& unit, auto) { return product.with(unit, product.schedule()); }};
  }
  const auto scope = Claim(claimed, product.shape()).scope(options);
  const double depth = std::max(rerun.cost_of_element, 1.0);
  const double cost = match.verdict.checked * depth * (scope ? rerun.cost_of_lone_element : 1);
  const auto affordable =
      static_cast<std::size_t>(kProductsAtOnce / rerun.cost_of_lone_element / depth);
  const std::vector<std::size_t> some = sample_within(
      scope, checked_size(product.shape()), std::max(affordable, kFewestCompared), options.seed);
  CheckOptions counting = options;
  counting.most_listed = 0;

  std::vector<RivalVerdict> rivals;
  for (const SharedDatapath& datapath : datapaths_for(
           builtin_gpus(), {.sparse = product.is_sparse()}, product.unit().scale.has_value())) {
    if (!has_formats_of(datapath.unit(), product.unit())) continue;
    // Every GPU has plain cores, so they tell none apart.
    if (is_plain_core(datapath.units.front()) && !is_plain_core(match.units.front())) continue;
    Verdict verdict = match.verdict;
    if (datapath.unit() != product.unit()) {
      const bool samples_first = cost > kProductsAtOnce;
      const std::span<const std::size_t> all =
          scope ? std::span(*scope) : std::span<const std::size_t>();
      std::optional<Product> other;
      try {
        other = rerun.on(datapath.unit(), samples_first ? some : all);
      } catch (const Error&) {
        continue;  // the schedule does not suit it
      }
      if (samples_first) verdict = verify_at(*other, claimed, some, counting);
      if (verdict.mismatches == 0 && cost <= kProductsIfNoneDiffer) {
        verdict =
            verify(samples_first ? rerun.on(datapath.unit(), all) : *other, claimed, counting);
      }
    }
    rivals.push_back({datapath.units, verdict.checked, verdict.mismatches});
  }
  std::ranges::stable_sort(rivals, {}, [](const RivalVerdict& rival) {
    return static_cast<double>(rival.differing) / static_cast<double>(rival.compared);
  });
  return rivals;
}

}  // namespace mmalab
