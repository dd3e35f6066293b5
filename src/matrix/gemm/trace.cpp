// The readable definition of a schedule: one element, step by step, in the arithmetic of `ref`.
#include "matrix/gemm/plan.h"
#include "model/blocks/convert.h"
#include "model/engine/ref.h"

namespace mmalab {
namespace {

class ElementTracer {
 public:
  ElementTracer(const GemmPlan& plan, Element element)
      : plan_(plan),
        schedule_(plan.problem.schedule),
        working_(plan.working),
        element_(element),
        unit_(make_ref_engine(plan.problem.unit)) {
    if (plan.is_one_chain || working_.is_integer()) return;
    Unit fma = default_unit(Wiring::kExact);
    fma.a = fma.b = fma.acc = working_;
    fma.overflow = Overflow::kSatNone;
    fma.signed_zero = true;
    fma_ = make_ref_engine(fma);
  }

  std::vector<ScheduleStep> run() && {
    if (plan_.is_one_chain) {
      chain(plan_.splits.front().front());
      return std::move(steps_);
    }
    std::vector<Code> partials;
    for (const auto& chains : plan_.splits) {
      const Code sum = split_sum(chains);
      partials.push_back(
          stored(concat("the sum of split ", partials.size()), sum, schedule_.partial));
    }
    const Code total = epilogue(partials.empty() ? 0 : reduce(partials));
    const Format& out = plan_.problem.d_format();
    const Code d = cast(total, working_, out, schedule_.out_rounding, schedule_.out_overflow);
    steps_.push_back({"cast", concat("to ", out.name), {}, out, d});
    return std::move(steps_);
  }

 private:
  Code chain(DepthRange range) {
    Dot dot;
    plan_.load_dot(element_, range, dot);
    const Code d = unit_->evaluate_one(dot);
    steps_.push_back(
        {"chain", concat("k = ", range.first, "..", range.first + range.count - 1, " on the unit"),
         dot, plan_.problem.unit.acc, d});
    return d;
  }

  Code split_sum(const std::vector<DepthRange>& chains) {
    const Format& acc = plan_.problem.unit.acc;
    if (!plan_.promotes) return cast(chain(chains.front()), acc, working_);
    Code sum = plan_.c_entry == CEntry::kPromotedSum && chains.front().first == 0 ? c() : 0;
    for (const DepthRange range : chains) {
      const Code part = cast(chain(range), acc, working_);
      sum = plan_.has_factors ? step("promote", "sum + (factor_a * factor_b) * chain",
                                     fma(factor(range), part, sum))
                              : step("promote", "sum + chain", add(part, sum));
    }
    return sum;
  }

  Code factor(DepthRange range) {
    const Format fp32 = format_named("fp32");
    return multiply(cast(plan_.factor_a(element_.row, range.first), fp32, working_),
                    cast(plan_.factor_b(element_.col, range.first), fp32, working_));
  }

  Code reduce(std::vector<Code> level) {
    const auto join_two = [&](Code x, Code y) {
      return stored("that sum", step("reduce", "the sum of two partial sums", add(x, y)),
                    schedule_.reduce);
    };
    if (schedule_.split_order == SplitOrder::kDescending) std::reverse(level.begin(), level.end());
    if (schedule_.split_order != SplitOrder::kTree || level.size() == 1) {
      Code sum = stored("the running sum", level.front(), schedule_.reduce);
      for (std::size_t i = 1; i < level.size(); ++i) sum = join_two(sum, level[i]);
      return sum;
    }
    while (level.size() > 1) {
      std::vector<Code> next;
      for (std::size_t i = 0; i < level.size(); i += 2) {
        next.push_back(i + 1 < level.size() ? join_two(level[i], level[i + 1]) : level[i]);
      }
      level = next;
    }
    return level.front();
  }

  Code epilogue(Code sum) {
    if (!plan_.has_epilogue) return sum;
    if (plan_.c_entry != CEntry::kEpilogue) {
      return step("epilogue", "alpha * sum", multiply(plan_.alpha, sum));
    }
    const Code scaled_c = step("epilogue", "beta * c", multiply(plan_.beta, c()));
    if (schedule_.epilogue == Epilogue::kFma) {
      return step("epilogue", "alpha * sum + that, fused", fma(plan_.alpha, sum, scaled_c));
    }
    const Code scaled_sum = step("epilogue", "alpha * sum", multiply(plan_.alpha, sum));
    return step("epilogue", "the sum of those two", add(scaled_sum, scaled_c));
  }

  Code stored(const std::string& what, Code sum, const std::optional<Format>& format) {
    if (!format) return sum;
    const Code narrow = cast(sum, working_, *format);
    steps_.push_back({"store", concat(what, " as ", format->name), {}, *format, narrow});
    return cast(narrow, *format, working_);
  }

  Code step(const char* name, const char* text, Code result) {
    const Code settled = cast(result, working_, working_);
    steps_.push_back({name, text, {}, working_, settled});
    return settled;
  }

  Code c() const { return cast(plan_.c_at(element_), plan_.problem.unit.c_format(), working_); }

  Code cast(Code code, const Format& from, const Format& to, Rounding mode = Rounding::kNearestEven,
            Overflow overflow = Overflow::kSatNone) const {
    const auto term = decode(from, code);
    if (to.is_integer()) return encode_integer(to, term.negative, term.significand, false);
    if (term.kind == Kind::kNan) return plan_.nan_in(to);
    return project(term, from.frac_bits, to, mode, overflow);
  }

  Code fma(Code x, Code y, Code z) {
    if (working_.is_integer()) return low_bits(x * y + z, working_.bits());
    return fma_->evaluate_one({{x}, {y}, z});
  }
  // Adding -0 changes no product.
  Code multiply(Code x, Code y) {
    return fma(x, y, working_.is_integer() ? 0 : working_.sign_mask());
  }
  Code add(Code x, Code y) { return fma(x, cast(1, format_named("int8"), working_), y); }

  const GemmPlan& plan_;
  const Schedule& schedule_;
  const Format& working_;
  Element element_;
  std::unique_ptr<Engine> unit_;
  std::unique_ptr<Engine> fma_;
  std::vector<ScheduleStep> steps_;
};

}  // namespace

std::vector<ScheduleStep> trace_element(const GemmProblem& problem, Element element) {
  const GemmPlan plan(problem);
  plan.require_inside(element);
  return ElementTracer(plan, element).run();
}

}  // namespace mmalab
