#include "prove/solver.h"

#include "rtl/cache.h"
#include "rtl/tools.h"
#include "support/line_reader.h"

namespace mmalab::rtl {
namespace {

// Sorting the addends of each sum makes a tree and a chain of the same addends one term.
constexpr std::string_view kCheck =
    "(check-sat-using (then (using-params simplify :bv_sort_ac true :flat true) bit-blast aig sat))\n";

// Nothing if Yosys ran out of time. Its passes leave words whole, so that z3 sees sums as sums. An
// X becomes a free input.
std::optional<std::string> to_smt(const Question& question, std::chrono::milliseconds limit) {
  constexpr std::size_t kLargestModel = std::size_t{1} << 30;
  const ScratchFolder scratch(std::filesystem::temp_directory_path() / "mmalab-prove");
  const std::string script =
      concat("read_verilog -defer -sv ", join(write_sources(scratch.path(), question.sources), " "),
             "; hierarchy -check -top ", question.top, "; proc; flatten; opt_clean; check -assert",
             "; setundef -anyseq; opt_expr -keepdc; opt_merge; opt_clean; write_smt2 -stbv model.smt2");
  const auto run = run_tool(kYosys, {"-q", "-p", script}, {.folder = scratch.path(), .timeout = limit});
  if (!run.succeeded()) return std::nullopt;
  return read_text_file((scratch.path() / "model.smt2").string(), kLargestModel);
}

// A port as a bit-vector. Yosys makes one of a single bit a Boolean.
std::string port_term(const std::string& top, const CellPort& port) {
  const std::string term = concat("(|", top, "_n ", port.name, "| state)");
  return port.bits() == 1 ? concat("(ite ", term, " #b1 #b0)") : term;
}

std::string check_bit(const Question& question, int bit) {
  return concat("(assert (= #b0 ((_ extract ", bit, " ", bit, ") ",
                port_term(question.top, question.holds), ")))\n", kCheck);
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
  const auto model = to_smt(question, limit);
  if (!model) return {};

  std::string preamble = concat(*model, "(declare-const state |", question.top, "_s|)\n");
  std::string requests;
  for (std::size_t i = 0; i < question.inputs.size(); ++i) {
    preamble += concat("(define-const input", i, " (_ BitVec ", question.inputs[i].bits(), ") ",
                       port_term(question.top, question.inputs[i]), ")\n");
    requests += concat("(get-value (input", i, "))\n");
  }
  for (int bit = 0; bit < question.holds.bits(); ++bit) {
    // After "unsat" the requests for values fail, and so does z3; its first line is what counts.
    const std::string script = concat(preamble, check_bit(question, bit), requests);
    const ProcessResult run = run_process({z3, "-in"}, {.input = script, .timeout = time_left()});
    if (run.end == ProcessResult::End::kTimedOut) return {};
    if (run.out.starts_with("unsat\n")) continue;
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
  }
  return {Answer::Kind::kAlwaysHolds};
}

}  // namespace mmalab::rtl
