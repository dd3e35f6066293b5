// The built-in GPUs' knobs, for a machine that cannot read datapaths/ for want of toml++.
#pragma once

#include "capture/instruction.h"

namespace mmalab::capture {

// The model of the instruction on that built-in GPU; nothing if there is none.
std::optional<Unit> known_unit(const std::string& arch, const Instruction& instruction);

// A plausible unit with the instruction's formats, to aim stimulus where there is no model.
Unit guessed_unit(const Instruction& instruction);

// `knobs` is KEY=VALUE words.
Unit with_knobs(const Unit& unit, std::string_view knobs);

}  // namespace mmalab::capture
