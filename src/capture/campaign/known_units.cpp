#include "capture/campaign/known_units.h"

#include <algorithm>

namespace mmalab::capture {
namespace {

// The first four are lists of words, and an empty one stands for any.
struct KnownUnit {
  std::string_view archs;
  std::string_view instrs;
  std::string_view a;
  std::string_view acc;
  std::string_view knobs;
};

constexpr std::string_view kAmpereLike = "t4 a100 ada";
constexpr std::string_view kHopperLike = "h100 b200 rtx5090";
constexpr std::string_view kFp8 = "e4m3 e5m2";

// The first row that fits wins. tests/known_units_test.cpp holds the list equal to datapaths/.
// clang-format off
constexpr KnownUnit kKnownUnits[] = {
    {"", "", "int8 uint8", "", "wiring=integer n_fma=32"},
    {"a100 ada h100 b200", "", "fp64", "",
     "wiring=exact n_fma=1 signed_zero=true overflow=sat-none nan=all-ones"},
    {kAmpereLike, "", "fp16 bf16", "fp32",
     "n_fma=8 extra_bits=1 exponent_floor=-132 rounding=rz nan=all-ones"},
    {kAmpereLike, "", "fp16", "fp16",
     "n_fma=8 extra_bits=1 exponent_floor=-20 rounding=rne nan=all-ones"},
    {kAmpereLike, "", "tf32", "",
     "n_fma=4 extra_bits=1 exponent_floor=-132 rounding=rz nan=all-ones"},
    {"ada", "", kFp8, "fp32", "n_fma=16 extra_bits=-10 keep=13 rounding=rz nan=all-ones"},
    {"ada", "", kFp8, "fp16", "n_fma=16 extra_bits=-10 rounding=rne nan=all-ones"},
    {kHopperLike, "", "fp16 bf16", "fp32",
     "n_fma=16 extra_bits=2 exponent_floor=-133 rounding=rz nan=all-ones"},
    {kHopperLike, "", "fp16", "fp16",
     "n_fma=16 extra_bits=2 exponent_floor=-21 rounding=rne nan=all-ones"},
    {kHopperLike, "", "tf32", "",
     "n_fma=8 extra_bits=2 exponent_floor=-133 rounding=rz nan=all-ones"},
    {"h100", "wgmma", kFp8, "fp32", "n_fma=32 extra_bits=-10 keep=13 rounding=rz nan=all-ones"},
    {"h100", "wgmma", kFp8, "fp16", "n_fma=32 extra_bits=-10 rounding=rne nan=all-ones"},
    {"h100 b200", "mma", kFp8, "fp32",
     "wiring=split n_fma=32 extra_bits=2 exponent_floor=-133 rounding=rz nan=all-ones"},
    {"h100 b200", "mma", kFp8, "fp16",
     "wiring=split n_fma=32 extra_bits=2 exponent_floor=-21 rounding=rne nan=all-ones"},
    {"rtx5090", "mxf4", "", "",
     "wiring=scaled4 n_fma=64 group_lanes=16 extra_bits=12 rounding=rz nan=all-ones"},
    {"rtx5090", "mma", "", "fp32",
     "n_fma=32 extra_bits=2 exponent_floor=-133 rounding=rz nan=all-ones"},
    {"rtx5090", "mma", "", "fp16",
     "n_fma=32 extra_bits=2 exponent_floor=-21 rounding=rne nan=all-ones"},
    {"mi100", "", "fp16", "", "wiring=exact n_fma=4 nan=negative-quiet"},
    {"mi100", "", "bf16", "", "wiring=exact n_fma=2 nan=negative-quiet"},
    {"mi250", "mfma", "", "", "wiring=pairwise n_fma=4 flush_inputs=true flush_products=true "
                              "flush_outputs=true nan=negative-quiet"},
    {"mi250", "mfma-legacy", "", "", "wiring=pairwise n_fma=2 flush_inputs=true "
                                     "flush_products=true flush_outputs=true nan=negative-quiet"},
    {"mi300x", "", "fp16 bf16", "",
     "wiring=grouped n_fma=8 extra_bits=1 product_overflow=true nan=negative-quiet"},
    {"mi300x", "", "tf32", "",
     "wiring=grouped n_fma=4 extra_bits=1 product_overflow=true nan=negative-quiet"},
    {"mi300x", "", "e4m3fnuz e5m2fnuz", "",
     "wiring=grouped n_fma=16 groups=2 group_lanes=1 extra_bits=1 c_drop=25 nan=negative-quiet"},
};
// clang-format on

bool lists(std::string_view words, std::string_view word) {
  const auto list = split(words, ' ');
  return words.empty() || std::find(list.begin(), list.end(), word) != list.end();
}

Unit unit_of(const Instruction& instruction, std::string_view knobs) {
  Unit unit = with_knobs(default_unit(Wiring::kFused), knobs);
  unit.a = instruction.formats.a;
  unit.b = instruction.formats.b;
  unit.acc = instruction.formats.d;
  unit.scale = instruction.formats.scale;
  unit.k = instruction.k;
  unit.saturate = instruction.saturate;
  if (!instruction.rounding.empty()) unit.rounding = value_in(kRoundingNames, instruction.rounding);
  return unit;
}

}  // namespace

Unit with_knobs(const Unit& unit, std::string_view knobs) {
  std::vector<Setting> settings;
  for (auto word = take_word(knobs); !word.empty(); word = take_word(knobs)) {
    settings.push_back(parse_setting(word));
  }
  return with_settings(unit, settings);
}

std::optional<Unit> known_unit(const std::string& arch, const Instruction& instruction) {
  if (arch.empty()) return std::nullopt;
  for (const KnownUnit& known : kKnownUnits) {
    if (lists(known.archs, arch) && lists(known.instrs, instruction.instr) &&
        lists(known.a, instruction.formats.a.name) &&
        lists(known.acc, instruction.formats.d.name)) {
      return unit_of(instruction, known.knobs);
    }
  }
  return std::nullopt;
}

Unit guessed_unit(const Instruction& instruction) {
  const Format& acc = instruction.formats.d;
  if (acc.name == "fp64") return unit_of(instruction, "wiring=exact n_fma=1");
  return unit_of(instruction, concat(acc.is_integer() ? "wiring=integer" : "extra_bits=2",
                                     " n_fma=", instruction.k));
}

}  // namespace mmalab::capture
