#include "matrix/gemm/gemm.h"

#include <deque>
#include <numeric>

#include "fast/kept_strips.h"
#include "matrix/arrays/cast_kernels.h"
#include "matrix/arrays/keep.h"
#include "matrix/gemm/patch_runner.h"
#include "support/counts.h"
#include "support/float_environment.h"
#include "support/workers.h"

namespace mmalab {
namespace {

// Operands are decoded once for each patch, which is a small cost only if patches are large.
// A row-major B is the dearer one to gather, so patches are tall.
constexpr std::size_t kMostPatchRows = 1024;
constexpr std::size_t kMostPatchCols = 512;
// Starting a thread takes about as long as so many products.
constexpr double kProductsPerThread = 1 << 19;

std::vector<std::size_t> indices(std::size_t first, std::size_t most, std::size_t end) {
  std::vector<std::size_t> run(std::min(most, end - first));
  std::iota(run.begin(), run.end(), first);
  return run;
}

int useful_threads(const GemmOptions& options, double products) {
  if (options.threads == 0 && products < 2 * kProductsPerThread) return 1;  // saves a system call
  return static_cast<int>(
      std::clamp<double>(products / kProductsPerThread, 1, thread_count(options.threads)));
}

// Cuts D into patches of nearly one size, in whole tiles, and enough to keep the threads level.
struct PatchGrid {
  PatchGrid(std::size_t rows, std::size_t cols, int threads, bool by_rows) {
    down = parts_in(rows, kMostPatchRows);
    across = parts_in(cols, kMostPatchCols);
    const auto is_level = [&] {
      const std::size_t patches = down * across;
      return patches % threads == 0 || patches >= std::size_t{8} * threads;
    };
    while (!is_level()) {
      const bool can_cut_rows = rows > down * kTileRows;
      const bool can_cut_cols = cols > across * kTileCols;
      if (!can_cut_rows && !can_cut_cols) break;
      ++(can_cut_rows && (!can_cut_cols || rows / down >= cols / across) ? down : across);
    }
    height = by_rows ? 1 : padded_to(parts_in(rows, down), kTileRows);
    width = padded_to(parts_in(cols, across), kTileCols);
    down = parts_in(rows, height);
    across = parts_in(cols, width);
  }

  std::size_t down;
  std::size_t across;
  std::size_t height;
  std::size_t width;
};

// Making a plan takes far longer than a small product. Each is for the SIMD target then in use.
std::shared_ptr<const UnitPlan> recent_plan(const Unit& unit) {
  constexpr std::size_t kMostPlans = 16;
  thread_local std::deque<std::pair<const void*, std::shared_ptr<const UnitPlan>>> plans;
  const void* target = &cast_kernels();
  for (const auto& [made_for, plan] : plans) {
    if (made_for == target && plan->unit == unit) return plan;
  }
  if (plans.size() == kMostPlans) plans.pop_back();
  return plans.emplace_front(target, std::make_shared<const UnitPlan>(unit)).second;
}

// Null unless the operand and its scales will never change.
std::shared_ptr<KeptStrips> kept_strips(const GemmPlan& plan, const Matrix& operand,
                                        const std::optional<Matrix>& scales) {
  if (!operand.keep || (scales && scales->keep != operand.keep)) return nullptr;
  std::vector<std::ptrdiff_t> layout =
      scales ? view_numbers(*scales) : std::vector<std::ptrdiff_t>();
  for (const DepthRange chain : plan.chains)
    layout.push_back(static_cast<std::ptrdiff_t>(chain.first));
  // Strips are padded to whole tiles and blocks.
  const std::size_t room = 2 * (operand.rows() + kMostLanes) * (operand.cols() + kMostLanes);
  return derived(operand, std::pair(plan.problem.unit, layout), [&] { return KeptStrips(room); });
}

// Elements that are the same columns of each of some rows share their operands.
Patch patch_of(std::span<const Element> elements, bool may_be_grid) {
  Patch grid;
  for (const Element element : elements) {
    if (grid.rows.empty() || element.row != grid.rows.back()) grid.rows.push_back(element.row);
    if (grid.rows.size() == 1) grid.cols.push_back(element.col);
  }
  Patch pairs{.paired = true};
  bool is_grid = may_be_grid && grid.size() == elements.size();
  for (const Element element : elements) {
    const std::size_t i = pairs.rows.size();
    is_grid = is_grid &&
              element == Element{grid.rows[i / grid.cols.size()], grid.cols[i % grid.cols.size()]};
    pairs.rows.push_back(element.row);
    pairs.cols.push_back(element.col);
  }
  return is_grid && grid.cols.size() >= grid.rows.size() ? grid : pairs;
}

// Calls run_task(runner, task) for every task, with a runner for each thread.
template <typename RunTask>
void run_patches(const GemmPlan& plan, std::size_t tasks, double products, int threads,
                 const GemmOptions& options, const RunTask& run_task) {
  const std::shared_ptr<const UnitPlan> unit = recent_plan(plan.problem.unit);
  run_workers(tasks, products, threads, options.progress, [&](TaskQueue& queue) {
    PatchRunner runner(plan, *unit, [&](std::uint64_t done) { queue.report(done); });
    while (const auto task = queue.next()) run_task(runner, *task);
  });
}

}  // namespace

Matrix gemm(const GemmProblem& problem, const GemmOptions& options) {
  const DefaultFloatEnvironment environment;
  GemmPlan plan(problem);
  plan.kept_a = kept_strips(plan, problem.a, problem.scale_a);
  plan.kept_b = kept_strips(plan, problem.b, problem.scale_b);
  Matrix d(problem.a.rows(), problem.b.cols(), problem.d_format());
  const double products = static_cast<double>(d.rows() * d.cols()) * problem.a.cols();
  const int threads = useful_threads(options, products);
  if (d.rows() == 0 || d.cols() == 0) return d;

  const PatchGrid grid(d.rows(), d.cols(), threads, problem.places.has_value());
  run_patches(
      plan, grid.down * grid.across, products, threads, options,
      [&](PatchRunner& runner, std::size_t task) {
        const Patch patch{indices(task / grid.across * grid.height, grid.height, d.rows()),
                          indices(task % grid.across * grid.width, grid.width, d.cols())};
        const Codes codes = runner.run(patch);
        d.part(patch.rows[0], patch.cols[0], patch.rows.size(), patch.cols.size()).assign(codes);
      });
  return d;
}

std::vector<Code> gemm_elements(const GemmProblem& problem, std::span<const Element> elements,
                                const GemmOptions& options) {
  const DefaultFloatEnvironment environment;
  const GemmPlan plan(problem);
  for (const Element element : elements) plan.require_inside(element);
  std::vector<Code> d(elements.size());
  // A lone element's operands are decoded for it alone, which is most of its cost.
  constexpr int kCostOfDecoding = 32;
  constexpr std::size_t kPatchSize = 4 * kTileCols;
  const double products = static_cast<double>(d.size()) * problem.a.cols();
  run_patches(plan, parts_in(d.size(), kPatchSize), products,
              useful_threads(options, products * kCostOfDecoding), options,
              [&](PatchRunner& runner, std::size_t task) {
                const std::size_t first = task * kPatchSize;
                const Patch patch =
                    patch_of(elements.subspan(first, std::min(kPatchSize, d.size() - first)),
                             !problem.places);
                std::ranges::copy(runner.run(patch), &d[first]);
              });
  return d;
}

GemmOptions options_for_step(const GemmOptions& whole, std::size_t step, std::size_t steps,
                             std::size_t count) {
  if (!whole.progress) return whole;
  const auto progress = [report = whole.progress, step, steps, count](double done) {
    report((static_cast<double>(step) + done * static_cast<double>(count)) /
           static_cast<double>(steps));
  };
  progress(0);
  return {whole.threads, progress};
}

}  // namespace mmalab
