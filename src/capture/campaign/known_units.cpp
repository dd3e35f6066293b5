#include "capture/campaign/known_units.h"

#include <algorithm>

namespace mmalab::capture {
namespace {

// A [[unit]] table of a design file. Lists are words with blanks between them.
struct KnownUnit {
  std::string_view arch;
  std::string_view instrs;
  std::string_view a;
  std::string_view b;
  std::string_view acc;
  std::string_view scales;
  std::string_view knobs;
};

// The first row that fits wins.
constexpr KnownUnit kKnownUnits[] = {
#include "capture/campaign/known_units.inc"
};

bool lists(std::string_view words, std::string_view word) {
  const auto list = split(words, ' ');
  return std::find(list.begin(), list.end(), word) != list.end();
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
  const RowFormats& formats = instruction.formats;
  for (const KnownUnit& known : kKnownUnits) {
    if (known.arch == arch && lists(known.instrs, instruction.instr) &&
        lists(known.a, formats.a.name) && lists(known.b, formats.b.name) &&
        known.acc == formats.d.name &&
        lists(known.scales, formats.scale ? scale_text(*formats.scale) : "none")) {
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
