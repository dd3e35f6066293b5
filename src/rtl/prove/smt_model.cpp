#include "rtl/prove/smt_model.h"

#include "rtl/tools/cache.h"
#include "rtl/tools/tools.h"
#include "support/line_reader.h"

namespace mmalab::rtl {
namespace {

// "(|x| state)" becomes "|x|".
std::string without_state(std::string_view term) {
  constexpr std::string_view kCall = "| state)";
  std::string text;
  for (auto end = term.find(kCall); end != std::string_view::npos; end = term.find(kCall)) {
    const std::size_t start = term.rfind("(|", end);
    text += concat(term.substr(0, start), term.substr(start + 1, end - start));
    term.remove_prefix(end + kCall.size());
  }
  return concat(text, term);
}

// Removes everything up to the end of the first `mark` from `text`, and returns it.
std::string_view take_through(std::string_view& text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) throw Error("cannot read Yosys's SMT-LIB: ", quoted_text(text));
  const std::string_view taken = text.substr(0, at + mark.size());
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

// These passes leave words whole, so that z3 sees sums as sums.
std::optional<SmtModel> SmtModel::of(const Sources& sources, const std::string& top,
                                     std::chrono::milliseconds limit) {
  constexpr std::size_t kLargestModel = std::size_t{1} << 30;
  const ScratchFolder scratch(std::filesystem::temp_directory_path() / "mmalab-prove");
  const std::string script = concat(
      "read_verilog -defer -sv ", join(write_sources(scratch.path(), sources), " "),
      "; hierarchy -check -top ", top, "; proc; flatten; memory_collect; memory_map; opt_clean",
      "; check -assert; setundef -anyseq; opt_expr -keepdc; opt_merge; opt_clean",
      "; write_smt2 model.smt2");
  const ProcessResult run =
      run_tool(kYosys, {"-q", "-p", script}, {.folder = scratch.path(), .timeout = limit});
  if (!run.succeeded()) return std::nullopt;
  return SmtModel(top, read_text_file((scratch.path() / "model.smt2").string(), kLargestModel));
}

// Yosys writes each signal as a function of a state, on a line of its own. z3 needs minutes to
// expand those functions, and no time for the same signals as constants and bindings.
SmtModel::SmtModel(std::string top, std::string_view yosys_text) : top_(std::move(top)) {
  for (std::string_view line : split(yosys_text, '\n')) {
    line = trim(line.substr(0, line.find(';')));
    const std::string_view command = take_word(line);
    line = trim(line);
    const bool is_free = command == "(declare-fun";
    if (!is_free && command != "(define-fun") continue;
    if (!line.starts_with(concat("|", top_, "#")) && !line.starts_with(concat("|", top_, "_n "))) {
      continue;
    }
    const std::string_view name = take_through(line, "| ");
    take_through(line, ") ");  // the state
    if (is_free) {
      declarations_ += concat("(declare-const ", name, line, "\n");
    } else {
      const std::string_view sort = take_through(line, line.starts_with("Bool") ? " " : ") ");
      const std::string term = without_state(line.substr(0, line.size() - 1));
      if (term.starts_with("(bvadd ")) {
        bind_sum(std::string(trim(name)), sort, term);
      } else {
        bind(name, term);
      }
    }
  }
}

void SmtModel::bind(std::string_view name, const std::string& term) {
  bindings_ += concat("(let ((", name, " ", term, "))\n");
  ++open_bindings_;
}

// z3 rewrites the low bits of a sum as a new sum, in another order, and then cannot tell that the
// two agree. So all but other additions see a sum through a shift by a 0 that z3 learns of late.
void SmtModel::bind_sum(const std::string& name, std::string_view sort, std::string term) {
  const auto bare = [](const std::string& sum) { return "|bare " + sum.substr(1); };
  for (const std::string& sum : sums_) {
    const std::size_t at = term.find(sum);
    if (at != std::string::npos) term.replace(at, sum.size(), bare(sum));
  }
  sums_.push_back(name);
  bind(bare(name), term);
  const auto bits = parse_integer(split(split(trim(sort), ' ').back(), ')').front()).value();
  bind(name, concat("(bvlshr ", bare(name), " ((_ zero_extend ", bits - 1, ") no_shift))"));
}

// Yosys makes a port of a single bit a Boolean.
std::string SmtModel::port_term(const CellPort& port) const {
  const std::string name = concat("|", top_, "_n ", port.name, "|");
  return port.bits() == 1 ? concat("(ite ", name, " #b1 #b0)") : name;
}

std::string SmtModel::assertion(const std::string& formula) const {
  return concat(declarations_,
                "(declare-const no_shift (_ BitVec 1))\n(assert (= no_shift #b0))\n(assert\n",
                bindings_, formula, std::string(open_bindings_, ')'), ")\n");
}

}  // namespace mmalab::rtl
