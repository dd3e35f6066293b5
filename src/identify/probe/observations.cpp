#include "identify/probe/observations.h"

#include <numeric>

#include "fast/fast.h"
#include "identify/diff/difference.h"
#include "identify/diff/shrink.h"

namespace mmalab {
namespace {

template <typename Item>
void reorder_column(std::vector<Item>& column, std::span<const std::size_t> order) {
  std::vector<Item> reordered;
  reordered.reserve(order.size());
  for (const std::size_t from : order) reordered.push_back(std::move(column[from]));
  column = std::move(reordered);
}

}  // namespace

std::size_t Observations::largest_depth() const {
  std::size_t depth = 0;
  for (const Dot& dot : dots_) depth = std::max(depth, dot.a.size());
  return depth;
}

void Observations::add(Observation observation) {
  dots_.push_back(std::move(observation.dot));
  d_.push_back(observation.d);
  sources_.push_back(std::move(observation.source));
}

void Observations::add(const Observations& more) {
  for (std::size_t i = 0; i < more.size(); ++i) add(more[i]);
}

void Observations::reorder(std::span<const std::size_t> order) {
  reorder_column(dots_, order);
  reorder_column(d_, order);
  reorder_column(sources_, order);
}

std::vector<std::size_t> Observations::mismatches(Engine& engine, const Format& acc,
                                                  std::size_t first, std::size_t end) const {
  std::vector<std::size_t> wrong;
  if (first == end) return wrong;
  const std::vector<Code> computed = results_of(engine, dots().subspan(first, end - first));
  for (std::size_t i = first; i < end; ++i) {
    if (!d_[i].is_met_by(acc, computed[i - first])) wrong.push_back(i);
  }
  return wrong;
}

std::vector<std::size_t> Observations::mismatches(const Unit& unit) const {
  return mismatches(*make_fast_engine(unit), unit.acc, 0, size());
}

std::optional<std::size_t> Observations::first_mismatch(const Unit& unit) const {
  constexpr std::size_t kBatch = 256;
  const auto engine = make_fast_engine(unit);
  for (std::size_t first = 0; first < size(); first += kBatch) {
    const auto wrong = mismatches(*engine, unit.acc, first, std::min(first + kBatch, size()));
    if (!wrong.empty()) return wrong.front();
  }
  return std::nullopt;
}

void Observations::sort_by_size(const Unit& unit) {
  std::vector<DotSize> sizes;
  sizes.reserve(size());
  for (const Dot& dot : dots_) sizes.push_back(size_of(unit, dot));
  std::vector<std::size_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](std::size_t x, std::size_t y) { return sizes[x] < sizes[y]; });
  reorder(order);
}

}  // namespace mmalab
