#include "fast/unit_plan.h"

#include "support/float_environment.h"

namespace mmalab {
namespace {

// Valgrind and some emulators do not keep the flag that guards the programs.
bool has_inexact_flag() {
  static const bool works = [] {
    const volatile double three = 3;
    std::feclearexcept(FE_INEXACT);
    const volatile double third = 1 / three;
    return third != 0 && std::fetestexcept(FE_INEXACT) != 0;
  }();
  return works;
}

std::vector<DoubleProgram> programs_for(const Unit& unit, const Netlist& netlist) {
  auto bounded = compile_doubles(unit, netlist, true);
  if (!bounded) return {};
  if (bounded->product_limit == INFINITY) return {*bounded};
  auto general = compile_doubles(unit, netlist, false);
  if (!general) return {};
  return {*bounded, *general};
}

bool is_monotone(const Unit& unit, const DoubleProgram& program) {
  // Comparing two results says nothing of a zero's sign, or of what an overflow made NaN.
  if (unit.signed_zero || !unit.acc.has_infinity || !unit.acc.has_nan()) return false;
  return std::ranges::all_of(program.steps, [](const DoubleStep& step) {
    const auto* sum = std::get_if<SumStep>(&step);
    return sum != nullptr ? !sum->rounding : !std::holds_alternative<MultiplyStep>(step);
  });
}

}  // namespace

UnitPlan::UnitPlan(const Unit& given) : unit(given) {
  const DefaultFloatEnvironment environment;
  blocks.push_back({expand(unit)});
  if (unit.c) blocks.push_back({expand(chained(unit))});
  for (BlockPlan& plan : blocks) plan.fits_words = plan.netlist.fits_machine_word();
  if (unit.scale) scales_per_block = (unit.n_fma - 1) / unit.scale->lanes + 1;

  if (double_codec() == nullptr || !has_inexact_flag()) return;
  operands = operand_rules(unit);
  if (!operands) return;
  ieee = ieee_kernel_for(unit);
  if (ieee) return;
  for (BlockPlan& plan : blocks) {
    plan.programs = programs_for(unit, plan.netlist);
    if (plan.programs.empty()) operands.reset();
    plan.is_monotone = operands && is_monotone(unit, plan.programs.back());
  }
  if (operands) float_kernel = float_kernel_for(unit);
}

}  // namespace mmalab
