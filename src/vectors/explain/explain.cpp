#include "vectors/explain/explain.h"

#include "model/blocks/value.h"
#include "support/layout.h"
#include "vectors/explain/block_trace.h"
#include "vectors/explain/describe.h"
#include "vectors/explain/outcome.h"
#include "vectors/values/read_value.h"

namespace mmalab {
namespace {

constexpr std::size_t kMostBlocksInFull = 4;
constexpr std::size_t kChainEnds = 12;

std::string products_range(const BlockSpan& span) {
  return concat(span.first, span.count > 1 ? concat("-", span.first + span.count - 1) : "");
}

// The first block that leaves the finite numbers, or else the one with the largest error.
std::size_t worst_block(const std::vector<BlockOutcome>& blocks) {
  std::size_t worst = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (!blocks[i].error.is_finite()) return i;
    if (blocks[worst].error.abs() < blocks[i].error.abs()) worst = i;
  }
  return worst;
}

std::string chain_text(const Format& acc, const std::vector<BlockOutcome>& blocks,
                       std::optional<std::size_t> shown, bool has_running_sum) {
  std::vector<TextRow> rows;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (shown && i != *shown && i >= kChainEnds && i + kChainEnds < blocks.size()) {
      if (rows.back().size() > 1) rows.push_back({"..."});
      continue;
    }
    const BlockOutcome& block = blocks[i];
    rows.push_back({concat(i), products_range(block.span), to_hex(block.d, acc.bits()),
                    Real(acc, block.d).text(10), block.error.is_finite() ? block.error.text(4) : "",
                    i == shown ? "shown above; --block chooses another, or all" : ""});
  }
  return (has_running_sum
              ? "\nchain: the running sum stays, and only an instruction's last d is kept\n"
              : "\nchain: each block's d is the next one's c\n") +
         columns_text({"block", "k", "code", "d", "error"}, rows, "rrrrrl");
}

std::string distance_text(const Format& acc, Code d, Code other) {
  if (d == other) return "the same as d";
  const auto steps = ulp_distance(acc, d, other);
  if (!steps) return Real(acc, d) == Real(acc, other) ? "d is another NaN" : "differs from d";
  return *steps == 0 ? "d is the other zero"
                     : concat(*steps, *steps == 1 ? " ulp" : " ulps", " from d");
}

std::string error_text(const Format& acc, const Outcome& outcome) {
  if (!outcome.error.is_finite()) return "";
  if (outcome.error.is_zero()) return "  error: none\n";
  std::string text = "  error: d - exact = " + outcome.error.text(6);
  if (!outcome.exact.is_zero() && !acc.is_integer()) {
    text += concat(" = ", ulps_text(acc, outcome), " ulp, relative ",
                   (outcome.error / outcome.exact).abs().text(3));
  }
  std::vector<std::string> parts;
  const auto blame = [&](const Real& part, const char* cause) {
    if (!part.is_zero()) parts.push_back(concat(part.text(6), " from ", cause));
  };
  blame(outcome.truncation_error, "truncated products");
  blame(outcome.alignment_error, "alignment");
  blame(outcome.rounding_error, "rounding");
  blame(outcome.other_error, acc.is_integer() ? "wrapping or clamping" : "flushing or wrapping");
  return concat(text, "\n         ", join(parts), "\n");
}

std::string result_text(const Format& acc, const Outcome& outcome, const Expected& expected) {
  const auto code_row = [&](const char* name, Code code, const std::string& remark) {
    return TextRow{name, to_hex(code, acc.bits()), decimal_text(acc, code), remark};
  };
  const auto short_hex_float = [&](const Real& value) {
    constexpr std::size_t kLongest = 48;
    const std::string text = value.hex_float();
    return value.is_finite() && !acc.is_integer() && text.size() <= kLongest ? text : "";
  };
  std::vector<TextRow> rows{code_row("d", outcome.d, short_hex_float(Real(acc, outcome.d))),
                            {"exact", "", outcome.exact.text(20), short_hex_float(outcome.exact)}};
  if (!acc.is_integer() && outcome.exact.is_finite() && !outcome.error.is_zero()) {
    const Code nearest = round_into(outcome.exact, acc).code;
    rows.push_back(code_row("nearest", nearest, distance_text(acc, outcome.d, nearest)));
  }
  if (expected.match != Expected::Match::kAbsent) {
    const bool is_met = expected.is_met_by(acc, outcome.d);
    if (expected.match == Expected::Match::kCode) {
      rows.push_back(code_row(
          "expected", expected.code,
          is_met ? "matches" : "MISMATCH: " + distance_text(acc, outcome.d, expected.code)));
    } else if (expected.match == Expected::Match::kInterval) {
      rows.push_back(code_row("accepted from", expected.code, ""));
      rows.push_back(code_row("up to", expected.high, is_met ? "matches" : "MISMATCH"));
    } else {
      rows.push_back(
          {"expected", "", "any " + expected.text(acc), is_met ? "matches" : "MISMATCH"});
    }
  }
  return concat("\nresult in ", acc.name, "\n", columns_text({}, rows, "l"),
                error_text(acc, outcome));
}

}  // namespace

std::string explain_text(const NamedUnit& named, const Dot& dot, const ExplainOptions& options) {
  const Unit& unit = named.unit;
  const Outcome outcome = outcome_of(unit, dot);
  const std::size_t blocks = outcome.blocks.size();
  std::optional<std::size_t> shown = options.block;
  if (shown && *shown >= blocks) {
    throw Error("there is no block ", *shown, ": K = ", dot.a.size(), " runs as ",
                count_text(blocks, "block"), " on ", named.label(), ", counted from 0");
  }
  if (!shown && !options.all_blocks && blocks > kMostBlocksInFull) {
    shown = worst_block(outcome.blocks);
  }

  std::string text = concat(named.label(), ": ", datapath_summary(unit), "; K = ", dot.a.size(),
                            " in ", count_text(blocks, "block"),
                            "; evidence: ", name_in(kEvidenceNames, named.evidence), "\n");
  make_ref_engine(unit)->run(
      dot, [&](const BlockSpan& span, const Netlist& netlist, const BlockInputs& inputs, Code) {
        if (shown && span.index != *shown) return;
        if (blocks > 1)
          text += concat("\n== block ", span.index, ": k = ", products_range(span), " ==\n");
        text += steps_text({span, netlist, inputs});
      });
  if (blocks > 1)
    text += chain_text(unit.acc, outcome.blocks, shown, expand(unit).carried.has_value());
  return text + result_text(unit.acc, outcome, options.expected);
}

}  // namespace mmalab
