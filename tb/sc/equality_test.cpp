// Not only d, but every wire, is what `ref` has. The RTL is compared with the same wires.
#include <gtest/gtest.h>

#include "model/designs/design_file.h"
#include "model/engine/ref.h"
#include "sc/engine.h"
#include "sc/simulation.h"
#include "sc/tops/unit_bench.h"
#include "tb/common/test_units.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab::sc {
namespace {

void expect_same_wires(const Unit& unit, std::uint64_t seed, int vectors) {
  SCOPED_TRACE(design_text(unit, concat("seed", seed)));
  const Netlist first = expand(unit);
  const Simulation simulation;
  const Simulation::Scope scope(simulation);
  UnitBench bench("bench", first);
  const auto compare = [&](const BlockSpan&, const Netlist& netlist, const BlockInputs& inputs,
                           Code d) {
    if (testing::Test::HasFailure() || (unit.c && netlist != first)) return;
    bench.drive(inputs);
    sc_core::sc_start(1, sc_core::SC_NS);
    const WireValues wires = trace_block(netlist, inputs);
    for (int node = 0; node < std::ssize(wires); ++node) {
      for (int lane = 0; lane < std::ssize(wires[node]); ++lane) {
        const TermBits& term = bench.unit().term({node, lane}).read();
        ASSERT_TRUE(to_term(term) == wires[node][lane])
            << netlist.nodes[node].name << ".lane" << lane << " is " << term;
      }
    }
    ASSERT_EQ(bench.outputs().d(), d);
  };
  const auto ref = make_ref_engine(unit);
  for (const Dot& dot : make_stimulus(unit, seed, vectors)) ref->run(dot, compare);
}

void expect_equal_on_random_graphs(std::uint64_t graphs, int vectors) {
  for (std::uint64_t seed = 0; seed < graphs; ++seed) {
    const Unit unit = random_graph(seed);
    const auto engine = make_sc_engine(unit);
    const auto ref = make_ref_engine(unit);
    for (const Dot& dot : make_stimulus(unit, seed, vectors)) {
      ASSERT_EQ(engine->evaluate_one(dot), ref->evaluate_one(dot)) << design_text(unit, "case");
    }
  }
}

TEST(Equality, EveryWireOnRandomDesignsAndGraphs) {
  for (std::uint64_t seed = 0; seed < 70; ++seed) {
    expect_same_wires(random_unit(seed), seed, 30);
    expect_same_wires(random_graph(seed), seed, 30);
  }
}

TEST(Equality, RandomGraphs) {
  expect_equal_on_random_graphs(200, 60);
}

TEST(LongEquality, RandomGraphs) {
  expect_equal_on_random_graphs(4000, 500);
}

}  // namespace
}  // namespace mmalab::sc
