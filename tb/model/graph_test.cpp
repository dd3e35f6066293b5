// Graphs as files: what they expand to, what is refused, and that each way of writing one down
// leads back to it. tb/model/test_graph_arithmetic.py checks what they compute.
#include <gtest/gtest.h>

#include <set>

#include "model/designs/catalog.h"
#include "model/designs/design_file.h"
#include "model/engine/ref.h"
#include "model/netlist/changes.h"
#include "model/netlist/graph_parameters.h"
#include "model/netlist/graph_wiring.h"
#include "tb/common/test_units.h"
#include "vectors/replay/set_unit.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

Unit unit_in(const std::string& text) {
  const auto load_base = [](const std::string& arch) { return load_design(arch); };
  return select_unit(parse_design(text, "test.toml", load_base), {}).unit;
}

// The first block is on line 6.
std::string file_with(const std::string& blocks) {
  return "[[unit]]\ninputs = \"fp16\"\nwiring = \"graph\"\nn_fma = 4\n[unit.graph]\n" + blocks;
}

template <typename Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Graphs, EveryUnitWrittenAsAGraphReadsBackAsTheSameNetlist) {
  std::vector<Unit> units;
  for (const NamedUnit& named : distinct_builtin_units()) units.push_back(named.unit);
  for (std::uint64_t seed = 0; seed < 210; ++seed) units.push_back(chained(random_unit(seed)));
  for (const Unit& unit : units) {
    const std::string text = design_text(as_graph(unit), "copy");
    const Unit copy = unit_in(text);
    EXPECT_EQ(copy.wiring, Wiring::kGraph);
    EXPECT_TRUE(expand(copy) == expand(unit)) << text;
    EXPECT_EQ(std::pair(copy.k, copy.seed), std::pair(unit.k, unit.seed));
  }
}

TEST(Graphs, RandomGraphsUseEveryParameterAndSurviveAFile) {
  std::set<std::string> used;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    const Unit unit = random_graph(seed);
    const std::string text = design_text(unit, "copy");
    EXPECT_TRUE(unit_in(text) == unit) << text;
    for (const GraphBlock& block : unit.graph.blocks) {
      for (const auto& parameter : block.parameters) used.insert(parameter.first);
    }
  }
  for (const GraphParameter& parameter : graph_parameters()) {
    EXPECT_TRUE(used.contains(parameter.name)) << parameter.name;
  }
}

TEST(Graphs, AHeaderCarriesChangedParametersOrTheWholeGraph) {
  const auto header_of = [](const char* arch, const UnitQuery& query) {
    const Design design = load_design(arch);
    const NamedUnit named = select_unit(design, query);
    std::string line = header_line(header_for(named, design));
    const SetHeader header = parse_header(line.substr(1, line.size() - 2), {"test.vec", 1});
    EXPECT_TRUE(SetResolver({}).unit_for(header).unit == named.unit) << line;
    return line;
  };
  EXPECT_EQ(
      header_of("rdna4", {.settings = {{"total.offset", "0, -3"}, {"c.flush", "true"}}}),
      "@ arch=rdna4 instr=wmma a=fp16 b=fp16 acc=fp32 set.c.flush=true set.total.offset=0,-3\n");
  EXPECT_EQ(header_of("v100", {.settings = {{"wiring", "graph"}, {"align.fraction_bits", "20"}}}),
            "@ arch=v100 instr=mma a=fp16 b=fp16 acc=fp32 set.wiring=graph "
            "set.align.fraction_bits=20\n");
  header_of("rdna3", {.settings = {{"total.complement", "default"}}});
  const Setting whole{"graph", graph_text(builtin_unit("rdna3", "fp16", "fp32").graph)};
  EXPECT_NE(header_of("rdna4", {.settings = {whole}}).find("set.graph=\""), std::string::npos);
}

TEST(Graphs, BlocksMayStandInAnyOrder) {
  const std::string product = "p = { multiply = \"a * b\" }\n";
  const std::string rest = "d = { encode = \"s\" }\ns = { sum = [\"p\", \"c\"], to = \"acc\" }\n";
  EXPECT_TRUE(expand(unit_in(file_with(rest + product))) ==
              expand(unit_in(file_with(product + rest))));
}

TEST(Graphs, ARunningSumIsAsWideAsItsLimit) {
  const Netlist netlist =
      expand(builtin_unit("kulisch", "fp16", "fp32", {"next.integer_bits=900"}));
  EXPECT_EQ(netlist.type_of(netlist.carried.value_or(Tap{})), (WireType{900, 48, 0, 0}));
}

// Giving carry_bits, even as many as the sum needs, makes it take the whole window.
TEST(Graphs, AStickyBitGivesWhatTheWholeWindowDoes) {
  const std::vector<std::string> formats{"fp16", "bf16", "e4m3", "e5m2", "mxint8", "binary8p1sf"};
  int shortened = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    RandomStream random(seed, 0);
    const std::vector<Setting> settings{
        {"graph", "p.multiply=a * b; s.sum=p, c; s.to=acc; d.encode=s"},
        {"a", random.pick(formats)},
        {"b", random.pick(formats)},
        {"c", random.pick(formats)},
        {"acc", random.one_in(2) ? "bf16" : "e5m2"},
        {"rounding", std::string(random.pick(kRoundingNames).name)},
        {"tininess", std::string(random.pick(kTininessNames).name)},
        {"flush_outputs", random.one_in(2) ? "true" : "false"},
        {"signed_zero", "true"},
        {"p.normalise", random.one_in(2) ? "true" : "false"}};
    const Unit unit = with_settings(default_unit(Wiring::kGraph), settings);
    const Unit whole = with_knob(unit, "s.carry_bits", "1");
    shortened += expand(unit).widest_wire() < expand(whole).widest_wire() ? 1 : 0;
    const auto engine = make_ref_engine(unit);
    const auto exact = make_ref_engine(whole);
    for (const Dot& dot : make_stimulus(unit, {.kind = StimulusKind::kHard}, 400)) {
      ASSERT_EQ(engine->evaluate_one(dot), exact->evaluate_one(dot)) << design_text(unit, "case");
    }
  }
  EXPECT_GT(shortened, 100);
}

TEST(Graphs, OneStepChangesReachEachStatedParameter) {
  std::set<std::string> changes;
  for (const KnobChange& change : one_knob_changes(builtin_unit("rdna3", "fp16", "fp16"))) {
    changes.insert(change.setting.text());
  }
  for (const char* change : {"total.fraction_bits=23", "total.offset=0,-1", "total.offset=1,-2",
                             "total.exponent_floor=-17", "total.complement=none", "rounding=rz"}) {
    EXPECT_TRUE(changes.contains(change)) << change;
  }
}

TEST(Graphs, FaultsAreRefusedWithTheirLineAndReason) {
  const std::string p = "p = { multiply = \"a * b\" }\n";
  const std::string d = "\nd = { encode = \"s\" }";
  const auto sum = [&](const std::string& parameters) {
    return concat(p, "s = { ", parameters, " }", d);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {sum("sum = 'p, t', to = 'acc'") + "\nt = { sum = 's, c' }",
       "7: s: the blocks form a cycle: s reads t reads s"},
      {sum("sum = 'p[0:3], c', to = 'acc'"), "6: p: a lane is missing: p[3] does not reach d"},
      {sum("sum = 'p', to = 'acc'"), "8: d: a lane is missing: c does not reach d"},
      {sum("sum = 'p[0:5], c', to = 'acc'"),
       "7: s: 'p[0:5]' reads lane 4, and p has only lanes 0 to 3"},
      {sum("sum = 'p[i-1], c', repeat = 4"), "7: s: 'p[i-1]' with i = 0 reads lane -1"},
      {sum("sum = 'p[i], c'"), "7: s: i has a value only in a block with `repeat`"},
      {sum("sum = 'p[1/0]'"), "7: s: '1/0' divides by 0"},
      {sum("sum = 'p[999999*999999]'"), "7: s: '999999*999999' is too large"},
      {sum("sum = 'p[2:2]'"), "7: s: 'p[2:2]' has no lane"},
      {sum("sum = 'p[::0]'"), "7: s: 'p[::0]' needs a stride"},
      {sum("sum = 'p[1'"), "7: s: 'p[1' is not NAME, NAME[LANE]"},
      {sum("sum = 'q, c'"), "7: s: there is no block 'q'; the blocks are a, b, c, p, s, d"},
      {sum("sum = 'p, scale_a'"), "7: s: the unit has no scale_a"},
      {sum("add = 'p, c'"), "7: s: the terms are not aligned"},
      {sum("round = 'w'") + "\nw = { align = 'p, c' }", "7: s: w is an aligner, which only `add`"},
      {sum("sum = 'p, c'"), "8: d: the result must be rounded to the accumulator's format"},
      {sum("sum = 'p, c', to = 'fp16'"), "8: d: the result must be rounded to the accumulator's"},
      {sum("sum = 'p, c', to = 'fp17'"), "7: s.to: unknown format 'fp17'"},
      {sum("sum = 'p, c', rounding = 'rz'"), "7: s: rounding does not apply to a sum without `to`"},
      {sum("sum = 'p, c', fraction_bit = 3"), "7: s.fraction_bit: unknown parameter"},
      {sum("sum = 'p, c', fraction_bits = -1"),
       "7: s.fraction_bits: '-1' is not an integer from 0"},
      {sum("sum = 'p, c', offset = [1, 2, 3]"), "7: s: offset has 3 values"},
      {sum("sum = 'p, c', offset = 1.5"), "7: offset must be an integer, text, or a list"},
      {sum("sum = 'p, c', fraction_bits = 9, complement = 'a[0]'"),
       "7: s: complement must name one"},
      {sum("sum = 'p, c', round = 'c'"), "7: s: a block needs exactly one of multiply, sum"},
      {sum("round = 'p, c'"), "7: s: all lanes of one array have the same widths"},
      {sum("multiply = 'p * a[0:3]'"), "7: s: the factors have 4 and 3 lanes"},
      {sum("sum = 'p, c', repeat = 600"), "7: s: the graph is too large"},
      {p + "s = { sum = 'p, c', to = 'acc' }", "1: the graph has no result"},
      {p + "2s = { sum = 'p' }", "7: '2s' is not a block's name"},
      {p + "c = { sum = 'p' }", "7: c: that is the name of an input"},
      {sum("sum = 'p, c', to = 'acc'") + "\nadd_s = { round = 'c' }",
       "9: add_s: the name add_s is taken"},
      {sum("sum = 'p, c', to = 'acc'") + "\nn = { when_nan = 'a', code = 0x7f800000 }",
       "9: n: code = 0x7f800000 is not a NaN of fp32"},
      {sum("sum = 'p, c', to = 'acc'") + "\nn = { when_nan = 'a', code = 'payload' }",
       "9: n: only c has a payload"},
      {sum("sum = 'p, r, c', to = 'acc'") + "\nr = { running = 's' }",
       "9: r: c would be added in every block"},
      {sum("round = 't'") + "\nr = { running = 't', start = 'c' }\nt = { sum = 'p, r' }",
       "9: r: the running sum would be wider after every block"},
  };
  for (const auto& entry : cases) {
    const std::string message = refusal_of([&] { unit_in(file_with(entry.first)); });
    EXPECT_TRUE(message.starts_with("test.toml:" + entry.second)) << message;
  }
}

TEST(Graphs, ASettingThatCanDoNothingIsRefused) {
  const auto refusal = [](const char* arch, const std::string& setting) {
    return refusal_of([&] {
      const Setting parsed = parse_setting(setting);
      require_effect(builtin_unit(arch, "fp16", "fp32", {setting}), {&parsed, 1});
    });
  };
  EXPECT_EQ(refusal("rdna4", "overflow=sat-finite"), "no error");
  EXPECT_TRUE(refusal("rdna4", "tininess=after").starts_with("tininess has no effect"));
  EXPECT_TRUE(refusal("rdna4", "fraction_bits=9").starts_with("fraction_bits does not apply"));
  EXPECT_TRUE(refusal("rdna4", "sum.offset=1").starts_with("sum.offset: there is no block 'sum'"));
  EXPECT_TRUE(refusal("v100", "align.offset=1").starts_with("align.offset names a block"));
}

}  // namespace
}  // namespace mmalab
