// The Verilated RTL against the C++ models, with which it shares no arithmetic.
#include <gtest/gtest.h>

#include "model/designs/design_file.h"
#include "model/engine/ref.h"
#include "rtl/cosim/cosim.h"
#include "support/subprocess.h"
#include "tb/common/shared_data.h"
#include "tb/common/test_units.h"
#include "vectors/files/vec_file.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

constexpr StimulusOptions kHardVectors{.kind = StimulusKind::kHard};

std::string case_text(const Unit& unit, const Dot& dot) {
  std::string text = design_text(unit, "case");
  append_row(text, row_formats(unit), dot);
  return text;
}

void expect_rtl_equals_ref(const Unit& unit, std::uint64_t vectors) {
  const auto rtl = rtl::make_rtl_engine(unit);
  const auto ref = make_ref_engine(unit);
  for (std::uint64_t i = 0; i < vectors; ++i) {
    const Dot dot = stimulus_at(unit, kHardVectors, i);
    ASSERT_EQ(rtl->evaluate_one(dot), ref->evaluate_one(dot)) << case_text(unit, dot);
  }
}

void expect_every_wire_equals_systemc(const Unit& unit, std::size_t vectors) {
  const auto engine = rtl::make_cosim_engine(unit, rtl::builtin_implementation());
  for (const Dot& dot : make_stimulus(unit, kHardVectors, vectors)) {
    engine->evaluate_one(dot);
    if (const auto divergence = engine->take_divergence()) {
      FAIL() << divergence->signal << " is " << divergence->sc << " on sc and " << divergence->rtl
             << " on rtl\n"
             << case_text(unit, dot);
    }
  }
}

template <typename Parameter>
class WithVerilator : public testing::TestWithParam<Parameter> {
  void SetUp() override { MMALAB_REQUIRE(find_program("verilator"), "verilator"); }
};

// The seed chooses the wiring, in turn.
using RandomDesign = WithVerilator<std::uint64_t>;

TEST_P(RandomDesign, EqualsRefAndSystemC) {
  const Unit unit = random_unit(GetParam());
  expect_rtl_equals_ref(unit, 20'000);
  expect_every_wire_equals_systemc(unit, 2'000);
}

INSTANTIATE_TEST_SUITE_P(EachWiring, RandomDesign, testing::Range<std::uint64_t>(0, kKnobWirings));
INSTANTIATE_TEST_SUITE_P(Long, RandomDesign, testing::Range<std::uint64_t>(kKnobWirings, 140));

using RandomGraph = WithVerilator<std::uint64_t>;

TEST_P(RandomGraph, EqualsRefAndSystemC) {
  const Unit unit = random_graph(GetParam());
  expect_rtl_equals_ref(unit, 5'000);
  expect_every_wire_equals_systemc(unit, 500);
}

INSTANTIATE_TEST_SUITE_P(Few, RandomGraph, testing::Values(2, 4));
INSTANTIATE_TEST_SUITE_P(Long, RandomGraph, testing::Range<std::uint64_t>(5, 120));

const std::vector<NamedUnit>& units_under_test() {
  static const std::vector<NamedUnit> units = distinct_builtin_units();
  return units;
}

std::string unit_test_name(const testing::TestParamInfo<std::size_t>& info) {
  std::string name;
  for (const char c : units_under_test()[info.param].label()) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      name += c;
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  return name;
}

using LongBuiltinUnit = WithVerilator<std::size_t>;

TEST_P(LongBuiltinUnit, EqualsRef) {
  expect_rtl_equals_ref(units_under_test()[GetParam()].unit, 1'000'000);
}

INSTANTIATE_TEST_SUITE_P(, LongBuiltinUnit,
                         testing::Range<std::size_t>(0, units_under_test().size()), unit_test_name);

}  // namespace
}  // namespace mmalab
