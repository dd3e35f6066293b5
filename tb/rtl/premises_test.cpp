// A claim whose premises no input meets would hold whatever the block did.
#include <gtest/gtest.h>

#include "rtl/prove/claims.h"
#include "rtl/prove/solver.h"
#include "support/subprocess.h"
#include "tb/common/shared_data.h"

namespace mmalab::rtl {
namespace {

Answer::Kind answer_for(int min_exponent, int max_exponent) {
  const Format format = format_named("e4m3");
  const WireType type{1, format.frac_bits, min_exponent, max_exponent};
  const Claim claim{.instances = {{.cell = encoder_cell({type, format, format.default_nan()})}}};
  const Question question{.sources = claim_sources(claim, builtin_blocks()),
                          .top = kClaimModule,
                          .inputs = claim.cell().inputs,
                          .holds = holds_port(claim),
                          .idle = idle_port()};
  return solve(question, std::chrono::minutes(2)).kind;
}

TEST(Premises, ThatOnlyZerosMeetAreVacuous) {
  MMALAB_REQUIRE(find_program("yosys") && find_program("z3"), "yosys and z3");
  EXPECT_EQ(answer_for(-6, 7), Answer::Kind::kAlwaysHolds);
  EXPECT_EQ(answer_for(7, -6), Answer::Kind::kVacuous);
}

}  // namespace
}  // namespace mmalab::rtl
