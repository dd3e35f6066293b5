#include "capture/campaign/known_units.h"

#include <gtest/gtest.h>

#include "model/designs/catalog.h"
#include "model/designs/select.h"
#include "model/netlist/netlist.h"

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

TEST(KnownUnits, EqualTheDesignFiles) {
  for (const int chip : {75, 80, 89, 90, 100, 120, 0x908, 0x90a, 0x942}) {
    const Design design = load_design(arch_of(chip));
    const auto instructions = usable_instructions({.chip = chip, .built_for = chip});
    EXPECT_FALSE(instructions.empty());
    for (const Instruction& instruction : instructions) {
      EXPECT_EQ(knobs_text(known_unit(design.name, instruction)),
                knobs_text(designed_unit(design, instruction)))
          << design.name << " " << instruction.spelling << ": change campaign/known_units.cpp";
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
