#include "model/blocks/decode.h"

#include <gtest/gtest.h>

#include <fstream>

#include "tb/common/shared_data.h"
#include "tb/model/oracle.h"

namespace mmalab {
namespace {

TEST(Decode, AgreesWithEveryP3109Table) {
  const auto folder = shared_path("data/p3109-tables");
  MMALAB_REQUIRE_PATH(folder);
  int tables = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".csv") continue;
    ++tables;
    const Format format = format_named(entry.path().stem().string());
    std::ifstream file(entry.path());
    std::string line;
    std::getline(file, line);
    Code code = 0;
    for (; std::getline(file, line); ++code) {
      SCOPED_TRACE(format.name + " " + line);
      const auto cells = split(line, ',');
      ASSERT_EQ(parse_hex(cells.at(0)), code);
      ASSERT_PRED2(oracle::is_same, to_double(format, code), std::stod(std::string(cells.at(1))));
      const auto term = decode(format, code);
      ASSERT_EQ(term.has_exponent && term.significand >> format.frac_bits == 0, cells.at(2) == "*");
    }
    EXPECT_EQ(code, Code{1} << format.bits()) << format.name;
  }
  EXPECT_EQ(tables, 120);
}

TEST(Decode, IgnoresBitSevenOfAUe4m3Scale) {
  const Format format = format_named("ue4m3");
  EXPECT_EQ(format.bits(), 8);
  for (Code code = 0; code < 0x80; ++code)
    EXPECT_EQ(decode(format, code | 0x80), decode(format, code));
}

}  // namespace
}  // namespace mmalab
