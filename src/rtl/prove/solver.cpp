#include "rtl/prove/solver.h"

#include "rtl/prove/smt_model.h"
#include "rtl/tools/tools.h"
#include "support/error.h"

namespace mmalab::rtl {
namespace {

// Sorting the addends of each sum makes a tree and a chain of the same addends one term. Elsewhere
// that tactic can be a hundred times slower than the plain one.
constexpr std::string_view kSumTactic =
    "(then (using-params simplify :bv_sort_ac true :flat true) bit-blast aig sat)";
constexpr std::string_view kPlainTactic = "(then simplify bit-blast sat)";

// Asks for inputs that make one bit of the output 0, and for their values.
std::string search_script(const Question& question, const SmtModel& model, const CellPort& output,
                          int bit) {
  std::string declarations;
  std::string formula =
      concat("(and (= #b0 ((_ extract ", bit, " ", bit, ") ", model.port_term(output), "))");
  std::string requests;
  for (std::size_t i = 0; i < question.inputs.size(); ++i) {
    const CellPort& port = question.inputs[i];
    declarations += concat("(declare-const input", i, " (_ BitVec ", port.bits(), "))\n");
    formula += concat(" (= input", i, " ", model.port_term(port), ")");
    requests += concat("(get-value (input", i, "))\n");
  }
  return concat(declarations, model.assertion(formula + ")"), "(check-sat-using ",
                question.compares_sums ? kSumTactic : kPlainTactic, ")\n", requests);
}

// z3 prints "((input0 #b0101))" or "((input0 #x5))".
std::string binary_value(std::string_view line) {
  const std::size_t start = line.find('#');
  if (start == std::string_view::npos) throw Error("z3 gave no value: ", quoted_text(line));
  const std::string_view digits = line.substr(start + 2, line.find(')', start) - start - 2);
  if (line[start + 1] == 'b') return std::string(digits);
  std::string bits;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const std::uint64_t digit = parse_hex(digits.substr(i, 1)).value_or(0);
    for (int bit = 3; bit >= 0; --bit) bits += bit_at(digit, bit) ? '1' : '0';
  }
  return bits;
}

}  // namespace

Answer solve(const Question& question, std::chrono::milliseconds limit) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + limit;
  const auto time_left = [&] {
    return std::max(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()),
                    std::chrono::milliseconds(1));
  };
  const std::string z3 = require_tool(kZ3).string();
  const auto model = SmtModel::of(question.sources, question.top, limit);
  if (!model) return {};

  const auto search = [&](const CellPort& output, int bit) -> Answer {
    // After "unsat" the requests for values fail, and so does z3; its first line is what counts.
    const std::string script = search_script(question, *model, output, bit);
    const ProcessResult run = run_process({z3, "-in"}, {.input = script, .timeout = time_left()});
    if (run.end == ProcessResult::End::kTimedOut) return {};
    if (run.out.starts_with("unsat\n")) return {Answer::Kind::kAlwaysHolds};
    if (!run.out.starts_with("sat\n")) {
      throw Error("z3 ", run.ending(), " without a verdict: ", quoted_text(run.out + run.err));
    }
    Answer answer{Answer::Kind::kCounterExample};
    std::string_view rest = run.out;
    for (std::size_t i = 0; i < question.inputs.size(); ++i) {
      rest.remove_prefix(std::min(rest.find(concat("((input", i)), rest.size()));
      answer.inputs.push_back(binary_value(rest));
    }
    return answer;
  };
  if (question.idle) {
    const Answer::Kind kind = search(*question.idle, 0).kind;
    if (kind == Answer::Kind::kTimedOut) return {};
    if (kind == Answer::Kind::kAlwaysHolds) return {Answer::Kind::kVacuous};
  }
  for (int bit = 0; bit < question.holds.bits(); ++bit) {
    Answer answer = search(question.holds, bit);
    if (answer.kind != Answer::Kind::kAlwaysHolds) return answer;
  }
  return {Answer::Kind::kAlwaysHolds};
}

}  // namespace mmalab::rtl
