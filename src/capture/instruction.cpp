#include "capture/instruction.h"

#include <algorithm>

#include "model/designs/spelling.h"

namespace mmalab::capture {
namespace {

struct Form {
  const char* id;
  Chips chips;
  const char* spelling;
};

#define MMALAB_PTX_ENTRY(id, chips, accumulator, operands, spelling) Form{#id, chips, spelling},
#define MMALAB_MFMA_ENTRY(id, chips, operand) Form{#id, chips, "__builtin_amdgcn_mfma_" #id},

bool is_amd(int chip) {
  return chip > kSm75.most;
}

std::string value_of(const std::vector<Setting>& settings, std::string_view knob) {
  for (const Setting& setting : settings) {
    if (setting.knob == knob) return lower_case(setting.value);
  }
  return "";
}

std::string directed_rounding(const std::vector<Setting>& settings) {
  const std::string rounding = value_of(settings, "rounding");
  return rounding == "rne" ? "" : rounding;
}

// The shape and the formats are read from the spelling, so they cannot disagree with the kernel.
Instruction described(const Form& form, int chip) {
  const Spelling spelt = parse_spelling(form.spelling).value_or(Spelling{});
  Instruction result{form.id, form.spelling, form.chips};
  // Only CDNA 2 has two kinds of bf16, and so needs the name mfma-legacy.
  result.instr = chip == 0x90a ? spelt.instrs.front() : spelt.instrs.back();
  result.family = is_amd(chip)              ? Family::kMfma
                  : result.instr == "wgmma" ? Family::kWgmma
                                            : Family::kMma;
  const bool has_eight_rows = result.spelling.find(".m8n8") != std::string::npos;
  result.m = result.family == Family::kWgmma ? 64 : has_eight_rows ? 8 : 16;
  result.n = result.family == Family::kMfma ? 16 : 8;
  result.is_sparse = spelt.is_sparse;
  result.k = spelt.k.value_or(0);
  const Format acc = format_named(spelt.acc.front());
  result.formats = {format_named(spelt.a.front()), format_named(spelt.b.front()), acc, acc};
  if (spelt.scales.front() != "none") result.formats.scale = parse_scale(spelt.scales.front());
  result.saturate = !value_of(spelt.settings, "saturate").empty();
  result.rounding = directed_rounding(spelt.settings);
  return result;
}

bool is_among(const std::vector<std::string>& choices, const std::string& name) {
  return choices.empty() || std::find(choices.begin(), choices.end(), name) != choices.end();
}

bool fits(const Instruction& instruction, const SetHeader& header, const Spelling& spelt) {
  const RowFormats& formats = instruction.formats;
  std::string rounding = directed_rounding(spelt.settings);
  // As with `mmalab eval --arch`, a header's knobs go with its design. fp64 has this one for real.
  if (spelt.settings.empty() && formats.d.name == "fp64") {
    rounding = directed_rounding(header.settings);
  }
  const bool saturate = header.saturate || !value_of(spelt.settings, "saturate").empty();
  return spelt.is_sparse == instruction.is_sparse && is_among(spelt.instrs, instruction.instr) &&
         is_among(spelt.a, formats.a.name) && is_among(spelt.b, formats.b.name) &&
         is_among(spelt.acc, formats.d.name) &&
         is_among(spelt.scales, formats.scale ? scale_text(*formats.scale) : "none") &&
         is_among({"", formats.c.name}, value_of(spelt.settings, "c")) &&
         spelt.k.value_or(header.k.value_or(instruction.k)) == instruction.k &&
         saturate == instruction.saturate && rounding == instruction.rounding;
}

// The first candidate that can run here.
Instruction first_usable(const DeviceInfo& device, const std::vector<Instruction>& candidates) {
  for (const Instruction& instruction : candidates) {
    if (instruction.is_on(device.chip) && instruction.is_built_for(device)) return instruction;
    // Another instruction may be another unit, so a build must not change the choice.
    if (instruction.is_on(device.chip)) {
      throw Error(device.name, " has ", instruction.spelling, ", but this program was built ",
                  "without it; build it for ", instruction.chips.name);
    }
  }
  throw Error(device.name, " (", chip_name(device.chip), ") lacks ", candidates.front().spelling,
              ", which needs ", candidates.front().chips.name);
}

}  // namespace

std::vector<Instruction> vendor_instructions(int chip) {
  static const std::vector<Form> ptx{MMALAB_PTX_FORMS(MMALAB_PTX_ENTRY)};
  static const std::vector<Form> mfma{MMALAB_MFMA_FORMS(MMALAB_MFMA_ENTRY)};
  std::vector<Instruction> instructions;
  for (const Form& form : is_amd(chip) ? mfma : ptx) instructions.push_back(described(form, chip));
  return instructions;
}

std::vector<Instruction> usable_instructions(const DeviceInfo& device) {
  std::vector<Instruction> instructions = vendor_instructions(device.chip);
  std::erase_if(instructions, [&](const Instruction& instruction) {
    return !instruction.is_on(device.chip) || !instruction.is_built_for(device);
  });
  return instructions;
}

Instruction choose_instruction(const DeviceInfo& device, const SetHeader& header) {
  if (header.instr.starts_with("tcgen05")) {
    throw Error("tcgen05 is not captured; --instr mma takes these formats through mma.sync");
  }
  Spelling spelt;
  if (!header.instr.empty()) {
    spelt = parse_spelling(header.instr).value_or(Spelling{.instrs = {header.instr}});
  }
  const RowFormats formats = row_formats(header);
  std::vector<Instruction> candidates;
  for (const Instruction& instruction : vendor_instructions(device.chip)) {
    if (instruction.formats != formats || !fits(instruction, header, spelt)) continue;
    const bool is_named = lower_case(instruction.spelling) == header.instr;
    candidates.insert(is_named ? candidates.begin() : candidates.end(), instruction);
  }
  if (candidates.empty()) {
    SetHeader wanted = header_for(formats);
    wanted.instr = header.instr;
    wanted.k = header.k;
    wanted.saturate = header.saturate;
    throw Error("no instruction has ", trim(header_line(wanted).substr(1)),
                "; `mmalab-capture list` shows those of this card");
  }
  // A spelling that we have is never served by a look-alike.
  if (lower_case(candidates.front().spelling) == header.instr) candidates.resize(1);
  return first_usable(device, candidates);
}

Instruction instruction_named(const DeviceInfo& device, const std::string& name) {
  for (const Instruction& instruction : vendor_instructions(device.chip)) {
    if (instruction.id == name || lower_case(instruction.spelling) == lower_case(name)) {
      return first_usable(device, {instruction});
    }
  }
  throw Error("no instruction is spelt ", quoted_text(name),
              "; `mmalab-capture list` shows those of this card");
}

std::string arch_of(int chip) {
  constexpr std::array<Named<int>, 13> kArchs{{{"t4", 75},
                                               {"a100", 80},
                                               {"rtx3060", 86},
                                               {"ada", 89},
                                               {"h100", 90},
                                               {"b200", 100},
                                               {"rtx5090", 120},
                                               {"rtx5090", 121},
                                               {"mi100", 0x908},
                                               {"mi250", 0x90a},
                                               {"mi300x", 0x940},
                                               {"mi300x", 0x941},
                                               {"mi300x", 0x942}}};
  for (const auto& entry : kArchs) {
    if (entry.value == chip) return std::string(entry.name);
  }
  return "";
}

std::string chip_name(int chip) {
  return is_amd(chip) ? "gfx" + to_hex(chip, chip > 0xfff ? 16 : 12) : concat("sm_", chip);
}

SetHeader result_header(const DeviceInfo& device, const Instruction& instruction) {
  SetHeader header = header_for(instruction.formats);
  header.arch = arch_of(device.chip);
  // A sparse form's rows are its stored products, which only its spelling tells from dense ones.
  header.instr = instruction.is_sparse ? instruction.spelling : instruction.instr;
  // Also where it is no less than N, since N is what a capture is there to test.
  header.k = instruction.k;
  header.saturate = instruction.saturate;
  if (!instruction.rounding.empty()) header.settings.push_back({"rounding", instruction.rounding});
  header.origin = device.is_hardware ? "capture" : "model";
  header.notes = {{"device", device.name},
                  {"chip", chip_name(device.chip)},
                  {"driver", device.driver},
                  {"toolkit", device.toolkit},
                  {"instruction", instruction.spelling}};
  return header;
}

}  // namespace mmalab::capture
