// How far the bounds lie above their witnesses.
#include <gtest/gtest.h>

#include <set>

#include "bounds/witness.h"
#include "support/layout.h"
#include "tb/common/test_units.h"

namespace mmalab {
namespace {

constexpr std::size_t kLongDepth = 4096;

double looseness(const Unit& unit, std::size_t depth, OperandSet operands,
                 BoundPart part = BoundPart::kRelative) {
  const BoundQuestion question{unit, depth, {}, operands};
  const ErrorBound bound = derive_bound(question);
  const Upper limit = (part == BoundPart::kRelative ? bound.relative : bound.absolute).total();
  return limit.is_zero()
             ? 1
             : (limit.value() / find_witness(question, bound, part).attained).double_above();
}

// Returns the ratio for normal operands at kLongDepth.
double check_tightness(const NamedUnit& named) {
  const Unit& unit = named.unit;
  const bool is_nvidia_fused =
      unit.wiring == Wiring::kFused && unit.nan_style == NanStyle::kAllOnes;
  const bool is_close = is_nvidia_fused && unit.acc.name == "fp32";
  const auto block = static_cast<std::size_t>(unit.n_fma);
  EXPECT_LE(looseness(unit, block, OperandSet::kNormal), is_close ? 2 : 4) << named.label();
  const double deep = looseness(unit, kLongDepth, OperandSet::kNormal);
  EXPECT_TRUE(deep <= 2 || !is_close) << named.label() << ": " << deep;
  for (const OperandSet operands : {OperandSet::kAll, OperandSet::kNormal}) {
    if (is_nvidia_fused) {
      EXPECT_LE(looseness(unit, block, operands, BoundPart::kAbsolute), 4) << named.label();
    }
  }
  return deep;
}

TEST(Tightness, OfOneUnitOfEachWiring) {
  std::set<Wiring> seen{Wiring::kInteger};
  for (const NamedUnit& named : distinct_builtin_units()) {
    if (seen.insert(named.unit.wiring).second) check_tightness(named);
  }
}

TEST(Tightness, WhereASubnormalOperandLeads) {
  const Unit unit = builtin_unit("v100", "fp16", "fp32",
                                 {"a=binary8p4se", "b=binary8p4se", "n_fma=8", "fraction_bits=13"});
  EXPECT_LE(looseness(unit, 8, OperandSet::kAll), 4);
}

// It prints the table of docs/bounds.md.
TEST(LongTightness, OfEveryFloatingPointUnit) {
  std::map<std::string, std::vector<double>> ratios;
  for (const NamedUnit& named : distinct_builtin_units()) {
    if (named.unit.acc.is_integer()) continue;
    const std::string kind = named.unit.wiring == Wiring::kGraph
                                 ? named.design
                                 : name_in(kWiringNames, named.unit.wiring);
    ratios[concat(kind, " | ", named.unit.acc.name)].push_back(check_tightness(named));
  }
  for (const auto& [row, values] : ratios) {
    const auto [least, most] = std::ranges::minmax(values);
    std::cout << "| " << row << " | " << values.size() << " | " << number_text("%.1f", least)
              << " to " << number_text("%.1f", most) << " |\n";
  }
}

}  // namespace
}  // namespace mmalab
