#include <gtest/gtest.h>

#include "model/designs/catalog.h"
#include "model/designs/design_file.h"
#include "model/netlist/netlist.h"
#include "tb/common/test_units.h"
#include "vectors/replay/set_unit.h"

namespace mmalab {
namespace {

Design design_from(const std::string& text) {
  return parse_design(text, "test.toml", [](const std::string& arch) { return load_design(arch); });
}

template <typename Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Designs, EveryShippedUnitExpands) {
  std::vector<NamedUnit> units = builtin_units();
  for (const NamedUnit& named : units) EXPECT_NE(named.evidence, Evidence::kNone) << named.label();
  for (const Design& design : example_designs()) {
    for (const NamedUnit& named : units_of(design)) units.push_back(named);
  }
  EXPECT_GT(units.size(), 400U);
  for (const NamedUnit& named : units) EXPECT_NO_THROW(expand(named.unit)) << named.label();
}

TEST(Designs, DefaultInstructionIsTheVendorLibrarys) {
  const auto instr = [](const char* arch, const UnitQuery& query) {
    return select_unit(load_design(arch), query).instr;
  };
  EXPECT_EQ(instr("H200", {.a = "e4m3", .b = "e5m2"}), "wgmma");
  EXPECT_EQ(instr("blackwell", {.a = "e4m3", .b = "e4m3"}), "tcgen05");
  EXPECT_EQ(instr("b200", {.a = "e2m1", .b = "e2m1"}), "tcgen05");
  EXPECT_EQ(instr("b200", {.a = "e2m1", .b = "e2m1", .scale = "ue8m0/32"}), "mxf4");
  EXPECT_EQ(instr("b200", {.a = "e2m1", .b = "e2m1", .settings = {{"scale", "ue4m3/16"}}}), "mxf4");
  EXPECT_EQ(instr("h100", {.a = "fp64"}), "mma");
  EXPECT_EQ(instr("mi210", {.a = "bf16"}), "mfma");
}

TEST(Designs, HoppersSumHasTheWidthThatItsKnobsImply) {
  const Netlist netlist = expand(builtin_unit("h100", "fp16", "fp32"));
  EXPECT_EQ(netlist.widest_wire(), 25 + 2 + 5);
  EXPECT_TRUE(netlist.fits_machine_word());
  EXPECT_GT(expand(builtin_unit("mi100", "bf16", "fp32")).widest_wire(), 500);
}

TEST(Designs, AChangedKnobTakesTheEvidenceAway) {
  const Design h100 = load_design("h100");
  EXPECT_EQ(select_unit(h100, {.instr = "mma"}).evidence, Evidence::kCaptures);
  EXPECT_EQ(select_unit(h100, {.instr = "mma", .settings = {{"n_fma", "8"}}}).evidence,
            Evidence::kNone);
  EXPECT_EQ(select_unit(load_design("b200-rne"), {.instr = "mma"}).evidence, Evidence::kNone);
}

TEST(Designs, WrittenFilesReadBackTheSame) {
  std::vector<Unit> units{units_of(load_design("own-format")).front().unit};
  for (std::uint64_t seed = 0; seed < 140; ++seed) units.push_back(random_unit(seed));
  for (const Unit& unit : units) {
    const std::string text = design_text(unit, "a \"name\"\n");
    const Design design = design_from(text);
    EXPECT_EQ(design.name, "a \"name\"\n");
    EXPECT_EQ(select_unit(design, {}).unit, unit) << text;
  }
}

TEST(Designs, AHeaderLeadsBackToItsUnit) {
  const Design design = load_design("h100");
  SetResolver resolver({});
  for (std::uint64_t seed = 0; seed < 140; ++seed) {
    const NamedUnit named{"h100", "h100", "mma", random_unit(seed)};
    const std::string line = header_line(header_for(named, design));
    const SetHeader header = parse_header(line.substr(1, line.size() - 2), {"test.vec", 1});
    EXPECT_EQ(resolver.unit_for(header).unit, named.unit) << line;
  }
}

TEST(Designs, FaultsAreRefusedWithNamePlaceAndRemedy) {
  const std::string unit = "[[unit]]\ninputs = \"fp16\"\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {unit + "n_fmas = 4", "test.toml:3: unknown key 'n_fmas'; the keys here are instr"},
      {unit + "n_fma = 129", "test.toml:3: n_fma: '129' is not an integer from 1 to 128"},
      {unit + "n_fma = 1.5", "test.toml:3: n_fma must be an integer from 1 to 128"},
      {unit + "rounding = \"up\"", "test.toml:3: rounding: 'up' is not one of rz, rne"},
      {unit + "merge_bits = 3", "test.toml:3: merge_bits does not apply to the fused wiring"},
      {unit + "extra_bits = 1\nfraction_bits = 24", "test.toml:4: extra_bits is set twice"},
      {unit + "acc = \"binary8p4ue\"", "test.toml:1: the accumulator must be a signed format"},
      {unit + "acc = \"int32\"", "test.toml:1: acc = int32 does not go with the fused wiring"},
      {unit + "nan = 0x7f800000", "test.toml:1: nan = 0x7f800000 is not a NaN of fp32"},
      {unit + "n_fma = 12\nscale = \"ue8m0/32\"", "test.toml:1: n_fma = 12 and a scale for each"},
      {unit + "wiring = \"scaled4\"", "test.toml:1: the scaled4 wiring needs a scale"},
      {unit + "wiring = \"grouped\"\ngroups = 2", "test.toml:1: n_fma = 1 leaves one of the 2"},
      {"[[unit]]\ninputs = \"bf16\"\nwiring = \"split\"\nn_fma = 8",
       "test.toml:1: the split wiring converts its operands exactly"},
      {"[[unit]]\ninputs = \"binary16p1se\"\nwiring = \"exact\"\nn_fma = 4",
       "test.toml:1: the design is too wide"},
      {"[[unit]]\ninputs = \"fp17\"", "test.toml:2: inputs: unknown format 'fp17'"},
      {"[[unit]]\na = \"fp16\"", "test.toml:1: a unit needs either inputs"},
      {"[format.fp16]\nexponent_bits = 5\nfraction_bits = 2", "test.toml:1: format 'fp16': that"},
      {"[format.x]\nexponent_bits = 40\nfraction_bits = 2",
       "test.toml:1: format 'x': exponent_bits"},
      {"base = \"h101\"", "test.toml:1: unknown arch 'h101'"},
      {"base = \"mi100\"\n[all]\nextra_bits = 1", "test.toml:3: extra_bits applies to none"},
      {"version = 2\n" + unit, "test.toml:1: version 2 is not known"},
      {"\nname = ", "test.toml:2: not valid TOML"},
      {"", "test.toml: the design has no [[unit]]"},
  };
  for (const auto& fault : cases) {
    const std::string message = error_of([&] { design_from(fault.first); });
    EXPECT_TRUE(message.starts_with(fault.second)) << message;
  }
}

TEST(Spellings, SelectTheInstructionTheFormatsAndTheDepth) {
  const std::string mma = "mma.sync.aligned.";
  const std::vector<std::array<std::string, 3>> cases{
      {"a100", mma + "m16n8k16.row.col.f32.f16.f16.f32", "a100 mma fp16 -> fp32"},
      {"h100", mma + "m16n8k8.row.col.f16.f16.f16.f16", "h100 mma fp16 -> fp16 k=8"},
      {"h100", mma + "m16n8k4.row.col.f32.tf32.tf32.f32", "h100 mma tf32 -> fp32 k=4"},
      {"h100", mma + "m16n8k32.row.col.f32.e4m3.e5m2.f32", "h100 mma e4m3,e5m2 -> fp32"},
      {"v100", mma + "m8n8k4.row.col.f32.f16.f16.f16", "v100 mma fp16 -> fp32 c=fp16"},
      {"a100", mma + "m16n8k32.row.col.satfinite.s32.s8.u8.s32",
       "a100 mma int8,uint8 -> int32 saturate=true"},
      {"a100", mma + "m8n8k4.row.col.f64.f64.f64.f64.rm", "a100 mma fp64 -> fp64 rounding=rd"},
      {"h100", "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3", "h100 wgmma e4m3 -> fp32"},
      {"rtx5090", mma + "m16n8k32.row.col.kind::f8f6f4.f32.e3m2.e2m1.f32",
       "rtx5090 mma e3m2,e2m1 -> fp32"},
      {"rtx5090",
       mma + "m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e2m1.e2m1.f32.ue8m0",
       "rtx5090 mma e2m1 x ue8m0/32 -> fp32"},
      {"rtx5090",
       mma + "m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3",
       "rtx5090 mxf4 e2m1 x ue4m3/16 -> fp32"},
      {"b200", "tcgen05.mma.cta_group::1.kind::tf32", "b200 tcgen05 tf32 -> fp32"},
      {"mi300x", "v_mfma_f32_32x32x8_f16", "mi300x mfma fp16 -> fp32"},
      {"mi300x", "V_MFMA_F32_32X32X4_2B_BF16", "mi300x mfma bf16 -> fp32 k=4"},
      {"mi300x", "v_mfma_f32_16x16x8_xf32", "mi300x mfma tf32 -> fp32"},
      {"mi300x", "v_mfma_f32_16x16x32_fp8_bf8", "mi300x mfma e4m3fnuz,e5m2fnuz -> fp32"},
      {"mi350x", "v_mfma_f32_16x16x32_fp8_bf8", "mi350x mfma e4m3,e5m2 -> fp32"},
      {"mi350x", "v_mfma_scale_f32_16x16x128_f8f6f4", "mi350x mfma e3m2 x ue8m0/32 -> fp32"},
      {"mi250", "v_mfma_f32_16x16x8bf16", "mi250 mfma-legacy bf16 -> fp32"},
      {"mi250", "__builtin_amdgcn_mfma_f32_16x16x16bf16_1k", "mi250 mfma bf16 -> fp32"},
      {"mi100", "v_mfma_f32_16x16x8bf16", "mi100 mfma bf16 -> fp32"},
      {"mi300x", "v_mfma_i32_16x16x32_i8", "mi300x mfma int8 -> int32"},
      {"mi250", "v_mfma_f64_16x16x4f64", "mi250 mfma fp64 -> fp64"},
  };
  for (const auto& [arch, spelling, expected] : cases) {
    const Design design = load_design(arch);
    const NamedUnit named = select_unit(design, {.instr = spelling});
    std::string found = named.label();
    for (const NamedUnit& plain : units_of(design)) {
      if (plain.label() != named.label()) continue;
      for (const Setting& setting : settings_between(plain.unit, named.unit)) {
        found += concat(" ", setting.text());
      }
    }
    EXPECT_EQ(found, expected) << spelling;
  }
}

TEST(Spellings, AControlCharacterDoesNotCutTheMessageShort) {
  const std::string message =
      error_of([] { select_unit(load_design("mi100"), {.instr = std::string("\0_bf16", 6)}); });
  EXPECT_TRUE(message.ends_with("a matrix unit of mi100")) << message;
}

TEST(Spellings, ClashesAndUnknownPartsAreRefused) {
  const Design a100 = load_design("a100");
  const std::string shape = "mma.sync.aligned.m16n8k16.row.col.";
  EXPECT_THROW(select_unit(a100, {.instr = shape + "f32.f16.f16.f32", .a = "bf16"}), NoSuchUnit);
  EXPECT_THROW(select_unit(a100, {.instr = shape + "f32.e4m3.e4m3.f32"}), NoSuchUnit);
  EXPECT_THROW(select_unit(a100, {.instr = shape + "f32.f16.f16"}), Error);
  EXPECT_THROW(select_unit(a100, {.instr = "v_mfma_f32_32x32x8_f16"}), NoSuchUnit);
  const std::string emulated = "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32";
  EXPECT_THROW(select_unit(a100, {.instr = emulated}), NoSuchUnit);
  EXPECT_EQ(select_unit(load_design("v100"), {.instr = emulated}).unit.n_fma, 4);
  EXPECT_THROW(select_unit(load_design("mi100"), {.instr = "v_mfma_f32_32x32x8bf16_1k"}),
               NoSuchUnit);
  EXPECT_THROW(select_unit(a100, {.instr = "mma.m16n8k7.row.col.f32.f16.f16.f32"}), Error);
}

}  // namespace
}  // namespace mmalab
