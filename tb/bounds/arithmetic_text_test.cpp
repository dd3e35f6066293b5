// A kit's description says everything that a one-step change alters.
#include "vectors/explain/arithmetic_text.h"

#include <gtest/gtest.h>

#include "model/engine/ref.h"
#include "model/netlist/changes.h"
#include "tb/common/test_units.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

TEST(ArithmeticText, UnitsWithTheSameWordsGiveTheSameBits) {
  for (const Unit& unit :
       {builtin_unit("v100", "fp16", "fp16"), builtin_unit("mi300x", "bf16", "fp32"),
        builtin_unit("rdna3", "fp16", "fp32"), random_graph(1), random_graph(2), random_graph(3)}) {
    const std::string words = arithmetic_text(unit);
    int told_apart = 0;
    for (const KnobChange& change : neighbours_of(unit)) {
      if (arithmetic_text(change.unit) != words) {
        ++told_apart;
        continue;
      }
      const auto own = make_ref_engine(unit);
      const auto other = make_ref_engine(change.unit);
      for (const Dot& dot : make_stimulus(unit, 1, 200))
        ASSERT_EQ(own->evaluate_one(dot), other->evaluate_one(dot)) << change.setting.knob;
    }
    EXPECT_GT(told_apart, 5);
  }
}

}  // namespace
}  // namespace mmalab
