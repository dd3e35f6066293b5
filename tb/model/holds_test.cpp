#include "model/blocks/holds.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "model/blocks/value.h"

namespace mmalab {
namespace {

TEST(Holds, AgreesWithAListOfEveryValue) {
  std::vector<std::pair<Format, std::set<double>>> formats;
  for (const char* name :
       {"fp16",        "bf16", "e4m3",  "e5m2",  "e4m3fnuz",    "e5m2fnuz",    "e3m2",
        "e2m3",        "e2m1", "ue8m0", "ue4m3", "binary8p3se", "binary8p3sf", "binary8p4se",
        "binary8p4ue", "int4", "uint4", "int8",  "uint8",       "int9",        "int12"}) {
    auto& [format, values] = formats.emplace_back(format_named(name), std::set<double>());
    for (Code code = 0; code >> format.bits() == 0; ++code) {
      if (const double value = to_double(format, code); !std::isnan(value)) values.insert(value);
    }
  }
  for (const auto& [wide, held] : formats) {
    for (const auto& [narrow, values] : formats) {
      const auto is_held = [&all = held](double value) { return all.contains(value); };
      EXPECT_EQ(holds_values_of(wide, narrow), std::ranges::all_of(values, is_held))
          << wide.name << " and " << narrow.name;
    }
  }
}

}  // namespace
}  // namespace mmalab
