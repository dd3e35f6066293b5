#include "capture/dots.h"

#include <map>

#include "capture/batch.h"
#include "support/counts.h"

namespace mmalab::capture {
namespace {

// Up to 8 MiB of A in a launch, unless one job alone has more.
constexpr std::size_t kIssuesPerLaunch = 4096;

// A dot has a column and a row to itself, so no other's NaN or infinity can reach it. Successive
// jobs move down the rows, so that every warp and every register is used.
void launch_dots(Backend& device, const Instruction& instruction, std::size_t steps,
                 std::span<const Dot> dots, std::span<const std::size_t> chosen,
                 std::vector<Code>& d) {
  const std::size_t n = instruction.n;
  const auto row_of = [&](std::size_t i) { return static_cast<int>(i % instruction.m); };
  const auto column_of = [&](std::size_t i) { return static_cast<int>(i % n); };
  Batch batch(instruction, parts_in(chosen.size(), n), steps);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Dot& dot = dots[chosen[i]];
    batch.set_row(i / n, row_of(i), dot.a, dot.scale_a);
    batch.set_column(i / n, column_of(i), dot.b, dot.scale_b);
    batch.set_c(i / n, row_of(i), column_of(i), dot.c);
  }
  batch.run(device);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    d[chosen[i]] = batch.d(i / n, row_of(i), column_of(i));
  }
}

}  // namespace

void pad_to_depth(const Instruction& instruction, Dot& dot) {
  if (dot.a.size() > kDeepestRow) {
    throw Error("K is ", dot.a.size(), ", and a capture takes at most ", kDeepestRow);
  }
  const std::size_t depth = padded_to(dot.a.size(), instruction.k);
  dot.a.resize(depth);
  dot.b.resize(depth);
  if (const auto& scale = instruction.formats.scale) {
    dot.scale_a.resize(depth / scale->lanes);
    dot.scale_b.resize(depth / scale->lanes);
  }
}

std::vector<Code> run_dots(Backend& device, const Instruction& instruction,
                           std::span<const Dot> dots) {
  // A launch holds rows of one length, because a further instruction of zeros could change d.
  std::map<std::size_t, std::vector<std::size_t>> by_steps;
  for (std::size_t i = 0; i < dots.size(); ++i) {
    if (dots[i].a.size() % instruction.k != 0) throw std::logic_error("a row was not padded");
    by_steps[dots[i].a.size() / instruction.k].push_back(i);
  }
  std::vector<Code> d(dots.size());
  for (const auto& [steps, indices] : by_steps) {
    const std::size_t most = std::max<std::size_t>(kIssuesPerLaunch / steps, 1) * instruction.n;
    for (std::size_t first = 0; first < indices.size(); first += most) {
      const std::size_t count = std::min(most, indices.size() - first);
      launch_dots(device, instruction, steps, dots, {&indices[first], count}, d);
    }
  }
  return d;
}

}  // namespace mmalab::capture
