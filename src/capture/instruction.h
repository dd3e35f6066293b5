// The forms of forms.h as the host sees them, and the choice of one for a set of vectors.
#pragma once

#include "capture/device.h"
#include "capture/forms.h"
#include "vectors/files/set_header.h"

namespace mmalab::capture {

enum class Family { kMma, kWgmma, kMfma };

// D (m by n) = A (m by k) * B (k by n) + C.
struct Instruction {
  std::string id;        // its kernel's
  std::string spelling;  // the vendor's
  Chips chips{};
  Family family = Family::kMma;
  std::string instr;  // its name in design files and vector files
  int m = 0;
  int n = 0;
  int k = 0;
  RowFormats formats;
  bool saturate = false;
  std::string rounding;    // of an fp64 form, as the knob spells it; empty for nearest even
  bool is_sparse = false;  // then k counts the stored products, and B is twice as deep

  bool is_on(int chip) const { return chips.least <= chip && chip <= chips.most; }
  bool is_built_for(const DeviceInfo& device) const {
    return is_on(device.built_for) && chips.toolkit <= device.toolkit_release;
  }
};

// Every form of the chip's vendor, also those that it lacks, in order of precedence.
std::vector<Instruction> vendor_instructions(int chip);
// Those that the card has and that this program was built with.
std::vector<Instruction> usable_instructions(const DeviceInfo& device);

// The first instruction that fits the header's instr, formats, k, saturate and set.rounding.
// Throws Error, with what is missing, if the card or the build has none.
Instruction choose_instruction(const DeviceInfo& device, const SetHeader& header);
// `name` is a spelling or an id.
Instruction instruction_named(const DeviceInfo& device, const std::string& name);

// The built-in GPU that a chip is; empty if there is none.
std::string arch_of(int chip);
// Such as "sm_90" or "gfx90a".
std::string chip_name(int chip);

// The header of the instruction's results on this device.
SetHeader result_header(const DeviceInfo& device, const Instruction& instruction);

}  // namespace mmalab::capture
