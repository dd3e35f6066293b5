// Choosing a unit by the names, spellings and depths that people have in hand.
#include <gtest/gtest.h>

#include "model/designs/catalog.h"
#include "model/designs/design_file.h"
#include "model/designs/select.h"

namespace mmalab {
namespace {

NamedUnit selected(const std::string& arch, const UnitQuery& query) {
  return select_unit(load_design(arch), query);
}

Design parsed_design(const std::string& text) {
  return parse_design(text, "test.toml", [](const std::string& arch) { return load_design(arch); });
}

TEST(Selection, ProductsAndTargetsNameTheirDesigns) {
  const std::vector<std::pair<std::string, std::string>> names{
      {"rtx3090", "rtx3060"}, {"A4000", "rtx3060"}, {"a10", "rtx3060"}, {"sm_86", "rtx3060"},
      {"a30", "a100"},        {"l4", "ada"},        {"h800", "h100"},   {"gfx942", "mi300x"},
      {"rx7900xtx", "rdna3"}, {"gfx1201", "rdna4"}};
  for (const auto& [name, design] : names) EXPECT_EQ(load_design(name).name, design);
  for (const Design& design : builtin_designs()) {
    for (const std::string& alias : design.aliases) EXPECT_EQ(load_design(alias).name, design.name);
  }
}

TEST(Selection, LibrariesNameFormats) {
  const std::vector<std::pair<std::string, std::string>> names{
      {"torch.float8_e4m3fn", "e4m3"}, {"float8_e5m2fnuz", "e5m2fnuz"},
      {"torch.bfloat16", "bf16"},      {"ml_dtypes.float4_e2m1fn", "e2m1"},
      {"float8_e8m0fnu", "ue8m0"},     {"torch.float", "fp32"}};
  for (const auto& [name, format] : names) EXPECT_EQ(format_named(name).name, format);
  EXPECT_THROW(format_named("float8_e4m3"), Error);  // it has infinities
}

TEST(Selection, AFormatOfTheUsersMayHideANameThatCameLater) {
  for (const char* name : {"float8_e5m2", "mxint8"}) {
    const Design design =
        parsed_design(concat("[format.", name, "]\nexponent_bits = 3\nfraction_bits = 3\n",
                             "[[unit]]\ninputs = \"", name, "\"\nacc = \"fp32\"\n"));
    const Unit unit = select_unit(design, {.a = name}).unit;
    EXPECT_EQ(unit.a.bits(), 7);
    EXPECT_EQ(select_unit(parsed_design(design_text(unit, "again")), {}).unit, unit);
  }
}

TEST(Selection, ADepthOfFourIsVoltasUnitOnAT4) {
  const UnitQuery spelt{.instr = "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32"};
  for (const UnitQuery& query : {spelt, UnitQuery{.settings = {{"k", "4"}}}}) {
    EXPECT_EQ(selected("t4", query).unit.fraction_bits, 23);
  }
  EXPECT_EQ(selected("t4", {.settings = {{"k", "8"}}}).unit.fraction_bits, 24);
}

TEST(Selection, ADepthChoosesAFormButNoOtherOperands) {
  EXPECT_EQ(selected("rdna4", {"v_wmma_i32_16x16x16_iu4"}).unit.n_fma, 8);
  EXPECT_EQ(selected("rdna4", {"v_wmma_i32_16x16x32_iu4"}).unit.n_fma, 16);
  EXPECT_EQ(selected("rdna4", {.settings = {{"k", "16"}}}).label(), "rdna4 wmma fp16 -> fp32");
}

TEST(Selection, CudaCoresMustBeAskedFor) {
  EXPECT_THROW(selected("h100", {.a = "fp32", .b = "fp32"}), NoSuchUnit);
  EXPECT_THROW(selected("v100", {.a = "bf16", .b = "bf16"}), NoSuchUnit);
  EXPECT_EQ(selected("h100", {.instr = "ffma"}).label(), "h100 ffma fp32 -> fp32");
}

TEST(Selection, ASparseSpellingCountsStoredProducts) {
  const NamedUnit hopper =
      selected("h100", {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"});
  EXPECT_TRUE(hopper.is_sparse);
  EXPECT_EQ(hopper.unit.k, 8);
  EXPECT_EQ(hopper.evidence, Evidence::kNone);
  EXPECT_EQ(hopper.notes.size(), 1U);
  EXPECT_EQ(selected("rdna4", {"v_swmmac_f32_16x16x32_f16"}).label(),
            "rdna4 wmma sparse fp16 -> fp32");
  EXPECT_EQ(selected("rdna3", {"v_wmma_bf16_16x16x16_bf16"}).label(), "rdna3 wmma bf16 -> bf16");
  EXPECT_THROW(selected("rdna3", {"v_swmmac_f32_16x16x32_f16"}), NoSuchUnit);
  EXPECT_THROW(selected("a100", {.a = "fp64", .b = "fp64", .sparse = true}), NoSuchUnit);
}

TEST(Selection, AnOpenSpellingSaysWhatWasChosen) {
  UnitQuery query{"tcgen05.mma.kind::mxf4nvf4.block_scale.block16"};
  const auto notes = selected("b200", query).notes;
  ASSERT_EQ(notes.size(), 1U);
  EXPECT_NE(notes.front().find("e2m1 x ue8m0/16"), std::string::npos);
  query.scale = "ue4m3/16";
  EXPECT_TRUE(selected("b200", query).notes.empty());
  EXPECT_EQ(selected("mi350x", {"v_mfma_f32_16x16x128_f8f6f4"}).notes.size(), 1U);
}

TEST(Selection, ABaseHandsOnWhatItDoesNotModel) {
  EXPECT_THROW(select_unit(parsed_design("base = \"a100\""),
                           {"mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32"}),
               NoSuchUnit);
}

}  // namespace
}  // namespace mmalab
