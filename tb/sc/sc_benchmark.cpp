// Vectors a second on one core, for `sc` beside `ref`. A vector is one block of ordinary numbers.
#include <benchmark/benchmark.h>

#include "model/engine/ref.h"
#include "sc/engine.h"
#include "tb/common/test_units.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

void measure(benchmark::State& state, std::unique_ptr<ChainEngine> (*make_engine)(const Unit&),
             const char* arch, const char* inputs) {
  const Unit unit = builtin_unit(arch, inputs, "fp32");
  const auto dots = make_stimulus(unit, {.kind = StimulusKind::kRandom, .depth = unit.n_fma}, 4096);
  const auto engine = make_engine(unit);
  std::vector<Code> d(dots.size());
  while (state.KeepRunningBatch(static_cast<std::int64_t>(dots.size()))) engine->evaluate(dots, d);
  state.SetItemsProcessed(state.iterations());
}

BENCHMARK_CAPTURE(measure, h100_fp16_sc, make_sc_engine, "h100", "fp16");
BENCHMARK_CAPTURE(measure, h100_fp16_ref, make_ref_engine, "h100", "fp16");
BENCHMARK_CAPTURE(measure, mi300x_fp16_sc, make_sc_engine, "mi300x", "fp16");
BENCHMARK_CAPTURE(measure, mi300x_fp16_ref, make_ref_engine, "mi300x", "fp16");
BENCHMARK_CAPTURE(measure, mi100_bf16_sc, make_sc_engine, "mi100", "bf16");
BENCHMARK_CAPTURE(measure, mi100_bf16_ref, make_ref_engine, "mi100", "bf16");

}  // namespace
}  // namespace mmalab

BENCHMARK_MAIN();
