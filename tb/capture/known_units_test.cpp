#include "capture/campaign/known_units.h"

#include <gtest/gtest.h>

#include <set>

#include "model/designs/catalog.h"
#include "model/designs/select.h"
#include "model/netlist/netlist.h"
#include "support/line_reader.h"
#include "support/output_file.h"

namespace mmalab::capture {
namespace {

std::string knobs_text(const std::optional<Unit>& unit) {
  if (!unit) return "no unit";
  std::string text;
  for (const Knob& knob : all_knobs()) text += concat(knob.name, "=", knob.get(*unit), " ");
  return text;
}

std::optional<Unit> designed_unit(const Design& design, const Instruction& instruction) {
  try {
    Unit unit = find_unit(design, {instruction.spelling}).unit;
    unit.k = instruction.k;
    return unit;
  } catch (const NoSuchUnit&) {
    return std::nullopt;
  }
}

constexpr std::array kChips{75, 80, 86, 89, 90, 100, 120, 0x908, 0x90a, 0x942};

std::string table_row(const std::string& arch, const UnitFamily& family) {
  std::array<std::set<std::string>, 4> lists;
  auto& [instrs, a, b, scales] = lists;
  for (const auto& instruction : family.instructions) instrs.insert(instruction.name);
  for (const auto& operands : family.operands) {
    a.insert(operands.first.name);
    b.insert(operands.second.name);
  }
  for (const auto& scale : family.scales) scales.insert(scale ? scale_text(*scale) : "none");
  std::vector<std::string> knobs;
  const std::set<std::string> of_the_instruction{"a", "b", "acc", "scale", "k"};
  for (const Setting& setting : settings_between(default_unit(Wiring::kFused), family.knobs)) {
    if (!of_the_instruction.contains(setting.knob)) knobs.push_back(setting.text());
  }
  const auto words = [](const auto& list) { return join({list.begin(), list.end()}, " "); };
  const std::vector fields{arch,     words(instrs),         words(a),
                           words(b), family.knobs.acc.name, words(scales)};
  return concat("{\"", join(fields, "\", \""), "\",\n \"", words(knobs), "\"},\n");
}

TEST(KnownUnits, AreGeneratedFromTheDesignFiles) {
  const std::string path = "src/capture/campaign/known_units.inc";
  const std::string command = "MMALAB_REGENERATE=1 build/tb/capture_test";
  std::string table = concat("// Generated from datapaths/ by: ", command, "\n");
  std::set<std::string> archs;
  for (const int chip : kChips) archs.insert(arch_of(chip));
  for (const std::string& arch : archs) {
    const Design design = load_design(arch);
    for (const UnitFamily& family : design.families) table += table_row(arch, family);
  }
  if (std::getenv("MMALAB_REGENERATE") != nullptr) write_file(path, table);
  EXPECT_EQ(read_text_file(path, 1 << 20), table) << "From the root, run " << command;
}

TEST(KnownUnits, EqualTheDesignFiles) {
  for (const int chip : kChips) {
    const Design design = load_design(arch_of(chip));
    const auto instructions = usable_instructions({.chip = chip, .built_for = chip});
    EXPECT_FALSE(instructions.empty());
    for (const Instruction& instruction : instructions) {
      EXPECT_EQ(knobs_text(known_unit(design.name, instruction)),
                knobs_text(designed_unit(design, instruction)))
          << design.name << " " << instruction.spelling;
      EXPECT_NO_THROW(expand(guessed_unit(instruction))) << instruction.spelling;
    }
  }
}

TEST(Origin, OnlyHardwareGivesACapture) {
  DeviceInfo device{.chip = 90};
  const Instruction instruction = vendor_instructions(device.chip).front();
  EXPECT_EQ(result_header(device, instruction).origin, "model");
  device.is_hardware = true;
  EXPECT_EQ(result_header(device, instruction).origin, "capture");
}

}  // namespace
}  // namespace mmalab::capture
