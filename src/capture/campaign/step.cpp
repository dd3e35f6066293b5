#include "capture/campaign/step.h"

#include <cstdio>
#include <set>

#include "capture/campaign/known_units.h"

namespace mmalab::capture {

std::string plan_text(const DeviceInfo& device) {
  const std::set<std::string> tile_formats{"fp16", "bf16", "e4m3", "e4m3fnuz"};
  std::string vectors;
  std::string tiles;
  std::set<std::string> tiled;
  for (const Instruction& instruction : usable_instructions(device)) {
    vectors += concat("vectors ", instruction.spelling, "\n");
    const RowFormats& formats = instruction.formats;
    if (tile_formats.contains(formats.a.name) && formats.b == formats.a && !formats.scale &&
        formats.d.name == "fp32" && known_unit(arch_of(device.chip), instruction) &&
        tiled.insert(instruction.instr + formats.a.name).second) {
      tiles += concat("tiles ", instruction.spelling, "\n");
    }
  }
  if (vectors.empty()) throw Error("this build has no instruction for ", chip_name(device.chip));
  return vectors + (device.chip <= kSm75.most ? "products\n" : "") + tiles;
}

std::string summary_text(const StepResult& result, const std::string& kind,
                         const std::string& name) {
  const char* verdict = !result.has_model ? "captured" : result.mismatches > 0 ? "DIFFER" : "equal";
  char columns[80];
  std::snprintf(columns, sizeof columns, "%-8s %-8s %10s %10s  ", verdict, kind.c_str(),
                concat(result.results).c_str(),
                result.has_model ? concat(result.mismatches).c_str() : "-");
  std::string text = concat(columns, name, "\n");
  for (const std::string& remark : result.remarks) text += concat("    ", remark, "\n");
  return text;
}

}  // namespace mmalab::capture
