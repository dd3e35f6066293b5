#include "matrix/verify/idle_options.h"

#include <algorithm>

#include "model/netlist/knobs.h"
#include "model/netlist/netlist.h"

namespace mmalab {

std::vector<std::string> idle_option_notes(const Operands& operands, const Unit& unit,
                                           std::span<const Setting> knobs, std::string_view given,
                                           const Schedule& used, std::span<const Format> custom) {
  std::vector<std::string> notes;
  for (const Setting& knob : knobs) {
    try {
      require_effect(unit, {&knob, 1});
    } catch (const Error& error) {
      notes.emplace_back(error.what());
    }
  }
  const auto note_if = [&](bool is_idle, const char* option, const char* reason) {
    if (is_idle) notes.push_back(concat(option, " has no effect ", reason));
  };
  const Schedule usual;
  const Schedule own = parse_schedule(kernel_and_settings(given).second, custom);
  note_if(own.beta != usual.beta && own.beta != 0 && !operands.c, "beta", "without C");
  note_if(own.c_order != usual.c_order && !operands.c, "c_order", "without C");
  note_if(own.epilogue != usual.epilogue && !operands.c && used.split_order != SplitOrder::kSerial,
          "epilogue=separate", "without C");
  note_if(own.split_order != usual.split_order && used.split_k == 1, "split_order",
          "without split_k");
  note_if(own.split_align && used.split_k == 1, "split_align", "without split_k");
  note_if(own.factor_block != usual.factor_block && !operands.factor_a && !operands.factor_b,
          "factor_block", "without factors");
  const bool is_all_as_wide_as_d =
      (unit.acc == fp32_format() || unit.acc == fp64_format()) && unit.c_format() == unit.acc &&
      used.out.value_or(unit.acc) == unit.acc && !used.partial && !used.reduce;
  note_if(own.out_rounding != usual.out_rounding && is_all_as_wide_as_d, "out_rounding",
          "without a narrower out");
  note_if(std::ranges::count(knobs, "seed", &Setting::knob) > 0 && expand(unit).random_inputs == 0,
          "seed", "without a stochastic rounding");

  const CastRule& rule = operands.rule;
  note_if(rule.seed != 0 && !is_stochastic(rule.rounding.value_or(Rounding::kNearestEven)),
          "the seed of the input rounding", "without a stochastic mode");
  const auto is_ready = [](const Array& array, const Format& format) {
    return !array.format || array.format == format;
  };
  note_if(rule.rounding && unit.a.padding_bits == 0 && is_ready(operands.a, unit.a) &&
              is_ready(operands.b, unit.b),
          "the input rounding", "on operands that have the unit's formats already");
  return notes;
}

}  // namespace mmalab
