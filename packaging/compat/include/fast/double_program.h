// 0.1.0 read the operands' rules off the unit.
#pragma once

#include_next "fast/double_program.h"

namespace mmalab {

inline std::optional<OperandRules> operand_rules(const Unit& unit) {
  return operand_rules(unit, expand(unit));
}

inline std::optional<DoubleProgram> compile_doubles(const Unit& unit, const Netlist& netlist,
                                                    bool bounded) {
  const auto operands = operand_rules(unit, netlist);
  return operands ? compile_doubles(netlist, *operands, bounded) : std::nullopt;
}

}  // namespace mmalab
