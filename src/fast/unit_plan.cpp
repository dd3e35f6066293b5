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

std::vector<DoubleProgram> programs_for(const Netlist& netlist, const OperandRules& operands) {
  auto bounded = compile_doubles(netlist, operands, true);
  if (!bounded) return {};
  if (bounded->product_limit == INFINITY) return {*bounded};
  auto general = compile_doubles(netlist, operands, false);
  if (!general) return {};
  return {*bounded, *general};
}

bool is_monotone(const Unit& unit, const DoubleProgram& program) {
  // Comparing two results says nothing of a zero's sign, or of what an overflow made NaN.
  if (program.has_signed_zeros || !unit.acc.has_infinity || !unit.acc.has_nan()) return false;
  return std::ranges::all_of(program.steps, [](const DoubleStep& step) {
    if (const auto* rounding = std::get_if<RoundStep>(&step)) {
      return !std::isnan(rounding->overflowed[0]) && !std::isnan(rounding->infinite[0]);
    }
    const auto* sum = std::get_if<SumStep>(&step);
    return sum != nullptr ? !sum->rounding : !std::holds_alternative<MultiplyStep>(step);
  });
}

// Whether whatever the encoder's rules give is a NaN, so that no later block can tell them apart.
bool gives_only_nans(const Netlist& netlist) {
  const Encoder& encoder = netlist.encoder;
  const auto is_nan = [&](Code code) { return decode(encoder.format, code).kind == Kind::kNan; };
  auto watched = netlist.watched.begin();
  for (const NanRule& rule : encoder.nan_rules) {
    const auto* decoder =
        rule.terms == 1 ? std::get_if<Decoder>(&netlist.nodes[watched->node].block) : nullptr;
    const bool c_is_nan =
        decoder != nullptr && decoder->port == Port::kC && decoder->format == encoder.format;
    // Setting more bits of an IEEE NaN leaves it one.
    const bool stays_nan =
        encoder.format.nan_codes == NanCodes::kIeee && (c_is_nan || is_nan(rule.code));
    if (!(rule.passes_c ? stays_nan : is_nan(rule.code))) return false;
    watched += rule.terms;
  }
  return encoder.nan_rules.empty() || is_nan(encoder.nan);
}

// This stops compiling when a block gains a field, which the tiers would otherwise ignore. Teach it
// to the word interpreter and to the compiler of doubles, or make them refuse it.
[[maybe_unused]] void name_every_field(const Netlist& netlist, const Decoder& decoder,
                                       const Multiplier& multiplier, const Aligner& aligner,
                                       const Adder& adder, const Rounder& rounder) {
  [[maybe_unused]] const auto& [nodes, result, encoder, random_inputs, bits, watched, carried] =
      netlist;
  [[maybe_unused]] const auto& [port, format, flush] = decoder;
  [[maybe_unused]] const auto& [x, y, normalises, infinite_from, zero_below, x_ignored, y_ignored,
                                dropped] = multiplier;
  [[maybe_unused]] const auto& [lanes, rounding, lowest, fixed_point, frac_bits, ones_complement,
                                sign_lane] = aligner;
  [[maybe_unused]] const auto& [input, kept_bits, drop_beyond, offset] = lanes.front();
  [[maybe_unused]] const auto& [aligned, terms, carry_bits, cancels_negative, from_zero] = adder;
  [[maybe_unused]] const auto& [sum, grid, mode, overflow, flushes, signed_zero, random_bits,
                                first_random, tininess] = rounder;
  [[maybe_unused]] const auto& [rounded, acc, nan, saturates, nan_rules] = encoder;
}

}  // namespace

UnitPlan::UnitPlan(const Unit& given) : unit(given) {
  const DefaultFloatEnvironment environment;
  blocks.push_back({expand(unit)});
  if (unit.c) blocks.push_back({expand(chained(unit))});
  for (BlockPlan& plan : blocks) plan.fits_words = plan.netlist.fits_machine_word();
  if (unit.scale) scales_per_block = (unit.n_fma - 1) / unit.scale->lanes + 1;

  const Netlist& first = blocks.front().netlist;
  const Netlist& later = blocks.back().netlist;
  runs_on_ref = first.carried || !gives_only_nans(first) || !gives_only_nans(later);
  if (runs_on_ref || double_codec() == nullptr || !has_inexact_flag()) return;
  operands = operand_rules(unit, first);
  if (!operands) return;
  // The kernels take each operand with its scale.
  const bool suits_kernels = !unit.scale || operands->folds_scales;
  if (suits_kernels && (!unit.c || ieee_kernel_for(chained(unit), later))) {
    ieee = ieee_kernel_for(unit, first);
  }
  if (ieee) return;
  for (BlockPlan& plan : blocks) {
    plan.programs = programs_for(plan.netlist, *operands);
    if (plan.programs.empty()) {
      operands.reset();
      return;
    }
    plan.is_monotone = is_monotone(unit, plan.programs.back());
  }
  float_kernel = float_kernel_for(chained(unit), later);
  if (float_kernel && !suits_kernels && float_kernel->shape != FloatKernel::Shape::kExactGroups) {
    float_kernel.reset();
  }
}

}  // namespace mmalab
