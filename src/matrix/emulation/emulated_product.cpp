#include "matrix/emulation/emulated_product.h"

#include <cmath>

#include "matrix/emulation/double_lines.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

void require_plain_values(const Operands& operands) {
  const auto is_scaled = [](const Scaling& scaling) {
    return scaling.by || !scaling.recipe.empty();
  };
  if (is_scaled(operands.scaling_a) || is_scaled(operands.scaling_b) || operands.scale_a ||
      operands.scale_b || operands.factor_a || operands.factor_b) {
    throw Error("an emulated product chooses its own scaling, and takes no scales or factors");
  }
  if (operands.is_sparse) throw Error("an emulated product has no sparse form");
  if (operands.bias) throw Error("an emulated product takes no bias; give it as C");
  if (operands.rule != CastRule{.rounding = operands.rule.rounding}) {
    throw Error("an emulated product takes its operands as they are; of the input options, only ",
                "a rounding mode for the split into words applies");
  }
  for (const Array* array : {&operands.a, &operands.b, operands.c ? &*operands.c : nullptr}) {
    if (array != nullptr && !array->format) {
      throw Error(array->name, " holds raw codes, and an emulated product needs real numbers");
    }
  }
}

// What is left of a schedule for each product on the unit.
Schedule inner_schedule(Schedule schedule) {
  const Schedule usual;
  if (schedule.c_order != usual.c_order || schedule.epilogue != usual.epilogue ||
      schedule.epilogue_formula || schedule.out_rounding != usual.out_rounding ||
      schedule.out_overflow != usual.out_overflow) {
    throw Error("c_order, epilogue, out_rounding and out_overflow do not apply to an emulated ",
                "product");
  }
  schedule.alpha = 1;
  schedule.beta = 1;
  schedule.out.reset();
  return schedule;
}

// Product lays out the operands of any unit. An fp64 unit leaves their values as they are.
Product in_fp64(Operands operands, const GemmOptions& options) {
  Unit unit = default_unit(Wiring::kExact);
  unit.a = unit.b = unit.acc = fp64_format();
  operands.rule = {};
  return {operands, unit, {}, heartbeat_of(options)};
}

Code after_epilogue(double product, const GemmProblem& problem, Element element,
                    const Schedule& schedule, const Format& out) {
  const bool reads_c = problem.c && schedule.beta != 0;
  const double c = reads_c ? schedule.beta * fp64_at(*problem.c, element.row, element.col) : -0.0;
  return nearest_code(std::fma(schedule.alpha, product, c), 0, out);
}

}  // namespace

NamedUnit unit_for_emulation(const Design& design, UnitQuery query, const EmulationMethod& method) {
  if (query.a.empty() && std::holds_alternative<Ozaki>(method)) query.set_inputs("int8");
  NamedUnit named = select_unit(design, query);
  if (named.is_sparse) throw Error("an emulated product has no sparse form");
  return named;
}

Format emulated_format(const Operands& operands, const Schedule& schedule) {
  if (schedule.out) return *schedule.out;
  const Format& fp32 = fp32_format();
  const auto fits = [&](const Array& array) {
    return array.format && holds_values_of(fp32, *array.format);
  };
  const bool c_fits = !operands.c || operands.c->from_text || fits(*operands.c);
  return fits(operands.a) && fits(operands.b) && c_fits ? fp32 : fp64_format();
}

EmulatedProduct emulated_product(const Operands& operands, EmulationMethod method, const Unit& unit,
                                 const Schedule& schedule, const GemmOptions& options) {
  const DefaultFloatEnvironment environment;
  require_plain_values(operands);
  const Format out = emulated_format(operands, schedule);
  require_result_format(out);
  Schedule inner = inner_schedule(schedule);
  auto* multiword = std::get_if<Multiword>(&method);
  if (multiword != nullptr) {
    multiword->rounding = operands.rule.rounding.value_or(multiword->rounding);
  } else if (operands.rule.rounding || inner != Schedule()) {
    throw Error("Ozaki Scheme II truncates its operands and sums them exactly, so ",
                operands.rule.rounding ? "an input rounding" : schedule_text(inner),
                " does not apply");
  } else {
    require_moduli(std::get<Ozaki>(method).moduli, out);
  }
  const bool has_epilogue = schedule.alpha != 1 || (operands.c && schedule.beta != 0);
  inner.out = has_epilogue ? fp64_format() : out;

  const Product layout = in_fp64(operands, options);
  ArrayBuilder whole(layout.shape(), out);
  const std::size_t elements = checked_size(layout.shape());
  const GemmProblem first = layout.problem(0);
  const std::size_t batches = elements == 0 ? 0 : elements / (first.a.rows() * first.b.cols());
  std::size_t failures = 0;
  std::size_t next = 0;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const GemmProblem problem = layout.problem(batch);
    const GemmOptions step = options_for_step(options, batch, batches);
    const auto [d, failed] =
        multiword != nullptr
            ? OzakiResult{multiword_gemm(problem.a, problem.b, *multiword, unit, inner, step)}
            : ozaki_gemm(problem.a, problem.b, std::get<Ozaki>(method), unit, *inner.out, step);
    failures += failed;
    for (std::size_t row = 0; row < d.rows(); ++row) {
      for (std::size_t col = 0; col < d.cols(); ++col) {
        whole.set(next++, has_epilogue ? after_epilogue(fp64_at(d, row, col), problem, {row, col},
                                                        schedule, out)
                                       : d.at(row, col));
      }
    }
  }
  return {std::move(whole).finish("D"), failures};
}

}  // namespace mmalab
