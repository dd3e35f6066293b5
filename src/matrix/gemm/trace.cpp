// The readable definition of a schedule: one element, step by step, in the arithmetic of `ref`.
#include <array>
#include <map>

#include "matrix/gemm/plan.h"
#include "model/blocks/convert.h"
#include "model/engine/ref.h"

namespace mmalab {
namespace {

// Such as "0..7, 32..39, 24 zeros".
std::string walk_text(const GemmPlan& plan, DepthRange range) {
  constexpr std::size_t kMostRuns = 5;
  std::vector<std::string> runs;
  for (std::size_t i = 0, end = 0; i < range.count; i = end) {
    const std::size_t k = plan.k_at(range.first + i);
    const bool is_zero = k == kZeroProduct;
    while (end < range.count && plan.k_at(range.first + end) == (is_zero ? k : k + end - i)) ++end;
    runs.push_back(is_zero       ? concat(end - i, end - i == 1 ? " zero" : " zeros")
                   : end - i > 1 ? concat(k, "..", k + end - i - 1)
                                 : concat(k));
  }
  if (runs.size() > kMostRuns) runs.insert(runs.erase(runs.begin() + 3, runs.end() - 1), "...");
  return join(runs);
}

class ElementTracer {
 public:
  ElementTracer(const GemmPlan& plan, Element element)
      : plan_(plan),
        schedule_(plan.problem.schedule),
        working_(plan.working),
        element_(element),
        unit_(make_ref_engine(plan.problem.unit)) {
    for (const auto& chains : plan.splits) {
      for (const DepthRange range : chains)
        chain_numbers_.emplace(range.first, chain_numbers_.size());
    }
    if (plan.is_one_chain || working_.is_integer()) return;
    Unit fma = default_unit(Wiring::kExact);
    fma.a = fma.b = fma.acc = working_;
    fma.overflow = Overflow::kSatNone;
    fma.signed_zero = true;
    fma_ = make_ref_engine(fma);
  }

  std::vector<ScheduleStep> run() && {
    if (plan_.is_one_chain) {
      chain(plan_.chains.front());
      return std::move(steps_);
    }
    for (const Operation& operation : plan_.operations) {
      if (operation.kind == Operation::Kind::kSave) {
        registers_[operation.index] = pop();
      } else {
        stack_.push_back(result_of(operation));
      }
    }
    const Value sum = pop();
    const Format& out = plan_.problem.d_format();
    const Code d = cast(sum.code, working_, out, schedule_.out_rounding, schedule_.out_overflow);
    steps_.push_back({"cast", concat(sum.name, " to ", out.name), {}, out, d});
    return std::move(steps_);
  }

 private:
  struct Value {
    Code code = 0;  // in the working format
    std::string name;
  };

  Value result_of(const Operation& operation) {
    using enum Operation::Kind;
    const GemmProblem& problem = plan_.problem;
    switch (operation.kind) {
      case kChain: {
        const Value result = chain(plan_.chains[operation.index]);
        return {cast(result.code, problem.unit.acc, working_), result.name};
      }
      case kZero:
        return {0, "0"};
      case kC:
        return read("c", plan_.c_at(element_), problem.unit.c_format());
      case kBias:
        return read("bias", plan_.bias_at(element_), fp64_format());
      case kAlpha:
        return read("alpha", plan_.alpha, working_);
      case kBeta:
        return read("beta", plan_.beta, working_);
      case kFactorA:
        return read("sa", plan_.factor_a(element_.row, operation.index), fp32_format());
      case kFactorB:
        return read("sb", plan_.factor_b(element_.col, operation.index), fp32_format());
      case kCopy:
      case kTake:
        return registers_[operation.index];
      case kRound:
        return stored(pop(), plan_.formats[operation.index], Rounding::kNearestEven,
                      Overflow::kSatNone);
      case kRoundAsD:
        return stored(pop(), problem.d_format(), schedule_.out_rounding, schedule_.out_overflow);
      default:
        return computed(operation);
    }
  }

  Value computed(const Operation& operation) {
    static constexpr std::array kStageNames{"promote", "reduce", "epilogue"};
    const char* stage = kStageNames.at(static_cast<std::size_t>(operation.stage));
    const auto settled = [&](const std::string& text, Code code) {
      return step(stage, text, working_, cast(code, working_, working_));
    };
    const Value z = pop();
    const Value y = pop();
    if (operation.kind == Operation::Kind::kAdd) {
      return settled(concat(y.name, " + ", z.name), add(y.code, z.code));
    }
    if (operation.kind == Operation::Kind::kMultiply) {
      return settled(concat(y.name, " * ", z.name), multiply(y.code, z.code));
    }
    const Value x = pop();
    return settled(concat(x.name, " * ", y.name, " + ", z.name, ", fused"),
                   fma(x.code, y.code, z.code));
  }

  Value chain(DepthRange range) {
    Dot dot;
    plan_.load_dot(element_, range, dot);
    const Code d = unit_->evaluate_one(dot);
    const std::size_t number = chain_numbers_.at(range.first);
    const bool has_c = plan_.c_entry == CEntry::kUnit && range.first == plan_.c_place;
    steps_.push_back(
        {"chain", concat("k = ", walk_text(plan_, range), " on the unit", has_c ? ", from c" : ""),
         dot, plan_.problem.unit.acc, d, number});
    return {d, concat("chain ", number)};
  }

  Value read(const char* name, Code code, const Format& format) {
    steps_.push_back({"read", name, {}, working_, cast(code, format, working_)});
    return {steps_.back().result, name};
  }

  Value stored(const Value& sum, const Format& format, Rounding mode, Overflow overflow) {
    return step("store", concat(sum.name, " as ", format.name), format,
                cast(sum.code, working_, format, mode, overflow));
  }

  Value step(const char* stage, const std::string& text, const Format& format, Code result) {
    const std::string name = concat("t", results_++);
    steps_.push_back({stage, concat(name, " = ", text), {}, format, result});
    return {cast(result, format, working_), name};
  }

  Value pop() {
    Value top = std::move(stack_.back());
    stack_.pop_back();
    return top;
  }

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
  std::map<std::size_t, std::size_t> chain_numbers_;  // by first place
  std::vector<Value> stack_;
  std::array<Value, kProgramRegisters> registers_;
  std::size_t results_ = 0;
  std::vector<ScheduleStep> steps_;
};

}  // namespace

std::vector<ScheduleStep> trace_element(const GemmProblem& problem, Element element) {
  const GemmPlan plan(problem);
  plan.require_inside(element);
  return ElementTracer(plan, element).run();
}

}  // namespace mmalab
