
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/json_output.h"
#include "cli/rtl/rtl_options.h"
#include "cli/unit_options.h"
#include "model/engine/ref.h"
#include "rtl/prove/prove.h"
#include "support/output_file.h"
#include "vectors/files/vec_file.h"

namespace mmalab {
namespace {

constexpr const char* kProofCaveat =
    "The wiring between the blocks is not proved; `mmalab replay --cosim` simulates it.";

using Verdicts = std::vector<rtl::Finding>;

struct ProveCommandOptions {
  UnitOptions unit;
  std::string blocks;
  std::vector<std::string> only;
  std::string output;
  int timeout = 120;
  bool json = false;
};

// A set of its own for each row, since a row's place in its set keys stochastic rounding.
std::string witness_set(const NamedUnit& named, const Design& design, const rtl::Finding& finding) {
  if (!finding.witness) return "";
  SetHeader header = header_for(named, design);
  header.origin = "model";
  std::string text = header_line(header);
  append_row(text, row_formats(named.unit), *finding.witness,
             make_ref_engine(named.unit)->evaluate_one(*finding.witness));
  return text;
}

std::string verdict_text(const rtl::Finding& finding) {
  const std::string cases = with_commas(finding.cases);
  if (finding.verdict == rtl::Verdict::kEnumerated)
    return concat("enumerated: all ", cases, " inputs");
  if (finding.verdict == rtl::Verdict::kSimulated)
    return concat("simulated only: ", cases, " inputs");
  return name_in(rtl::kVerdictNames, finding.verdict);
}

bool all_closed(const Verdicts& findings) {
  return std::all_of(findings.begin(), findings.end(), std::mem_fn(&rtl::Finding::is_closed));
}

std::string verdicts_text(const NamedUnit& named, const Design& design, const Verdicts& findings) {
  std::vector<std::vector<std::string>> rows{{"block", "claim", "result"}};
  std::string failures;
  for (const rtl::Finding& finding : findings) {
    rows.push_back({finding.block, finding.subject, verdict_text(finding)});
    if (finding.verdict != rtl::Verdict::kFailed) continue;
    failures += concat("\n", finding.block, " (", finding.subject, ") fails for\n  ",
                       join(finding.counter_example, "\n  "), "\n",
                       finding.witness ? "A vector on which it fails, with the d of ref:\n"
                                       : "No vector of the whole unit is known for it.\n",
                       witness_set(named, design, finding));
  }
  std::vector<std::string> counts;
  for (const auto& verdict : rtl::kVerdictNames) {
    const auto count = std::count_if(findings.begin(), findings.end(), [&](const auto& finding) {
      return finding.verdict == verdict.value;
    });
    if (count > 0) counts.push_back(concat(count, " ", verdict.name));
  }
  return concat(named.label(), "\n\n", columns_text({}, rows, "l", 0), failures, "\n", join(counts),
                ": ",
                all_closed(findings) ? "each of these claims holds" : "not every claim is shown",
                " for all inputs.\n", kProofCaveat, "\n");
}

std::string verdicts_json(const NamedUnit& named, const Design& design, const Verdicts& findings) {
  Json report{{"unit", named.label()}, {"closed", all_closed(findings)}};
  for (const rtl::Finding& finding : findings) {
    report["claims"].push_back(
        {{"block", finding.block},
         {"claim", finding.subject},
         {"result", name_in(rtl::kVerdictNames, finding.verdict)},
         {"cases", finding.cases},
         {"counter_example", finding.counter_example},
         {"vector", finding.witness ? Json(witness_set(named, design, finding)) : Json()}});
  }
  report["note"] = kProofCaveat;
  return json_text(report);
}

int run_prove(const ProveCommandOptions& options) {
  const Design design = options.unit.design();
  const NamedUnit named = options.unit.select(design);
  // Opened first, so that a bad path does not cost the whole run.
  const auto output =
      options.output.empty() ? nullptr : std::make_unique<OutputFile>(options.output);
  ProgressLine progress;
  const Verdicts findings = rtl::prove(
      named.unit, {read_blocks(options.blocks), options.only, std::chrono::seconds(options.timeout),
                   [&](const std::string& claim) { progress.update(claim); }});
  progress.clear();
  print_out((options.json ? verdicts_json : verdicts_text)(named, design, findings));
  std::string witnesses;
  for (const rtl::Finding& finding : findings) witnesses += witness_set(named, design, finding);
  if (output && witnesses.empty()) {
    print_note(concat("there is no vector to write, so ", options.output, " is left as it was"));
  } else if (output) {
    output->write(witnesses);
    output->commit();
  }
  return all_closed(findings) ? kExitSame : kExitDifferent;
}

}  // namespace

Action define_prove(Command& command) {
  auto options = std::make_shared<ProveCommandOptions>();
  options->unit.add_to(command);
  add_blocks_option(command, options->blocks);
  command.option("--only", options->only, "Check this block alone, such as round")
      .value_name("BLOCK");
  command.option("--timeout", options->timeout, "Seconds that the solver has for each claim")
      .between(1, 1000000);
  command.option("-o,--output", options->output, "Write the counter-examples as vectors")
      .value_name("FILE");
  command.flag("--json", options->json, "Print one JSON object");
  command.example("mmalab prove --arch h100 --in fp16 --acc fp32", "Every block of one unit");
  command.example("mmalab prove --arch h100 --blocks mine --only round -o bad.vec",
                  "Is my rounder still right?");
  return [options] { return run_prove(*options); };
}

}  // namespace mmalab
