#include "cli/bounds/bound_report.h"
#include "cli/commands.h"
#include "cli/unit_options.h"
#include "matrix/verify/explain_element.h"
#include "model/engine/chain.h"
#include "support/output_file.h"

namespace mmalab {
namespace {

struct BoundOptions {
  UnitOptions unit;
  std::uint64_t depth = 0;
  std::string schedule;
  bool zero_c = false;
  std::string output;
  std::string explained;
  bool json = false;
};

std::string witness_steps(const NamedUnit& named, const BoundQuestion& question, const Dot& dot) {
  if (question.schedule == Schedule()) return explain_text(named, dot);
  const std::vector<ScheduleStep> steps = trace_element(question.problem_of(dot), {});
  std::string text = "\n" + schedule_steps_text(steps, false);
  for (const ScheduleStep& step : steps) {
    if (step.dot)
      return concat(text, "\nChain ", step.chain, ", on the unit:\n\n",
                    explain_text(named, *step.dot));
  }
  return text;
}

int run_bound(const BoundOptions& options) {
  if (options.output == "-") throw Error("the report takes standard output; give -o a file");
  const Design design = options.unit.design();
  const NamedUnit named = options.unit.select(design);
  const Unit& unit = named.unit;
  const BoundQuestion question{.unit = unit,
                               .depth = options.depth == 0 ? block_depth(unit) : options.depth,
                               .schedule = parse_schedule(options.schedule, design.formats),
                               .has_c = !options.zero_c};
  const BoundReports reports = bound_reports(question, unit_arguments(named, design));

  SetHeader header = header_for(named, design);
  if (!options.output.empty()) header.arch = arch_seen_from(options.output, header.arch);
  header.origin = "model";
  std::string vectors;
  std::string explanation;
  for (const BoundReport& report : reports) {
    for (const BoundFigure& figure : report.figures) {
      const std::string label = report.label_of(figure);
      // A set for each, since stochastic rounding depends on a row's index.
      vectors += concat(header_line(header), figure.row, "  # ", label, "\n");
      if (label != options.explained) continue;
      explanation = concat("The witness ", label, " attains ", figure.witness.attained.text(),
                           ".\n", witness_steps(named, question, figure.witness.dot));
    }
  }
  if (!options.output.empty()) write_file(options.output, vectors);

  if (options.json) {
    print_out(json_text(bounds_json(named.label(), question, reports)));
  } else {
    print_out(concat(named.label(), ", K = ", question.depth, options.zero_c ? ", c = 0" : "",
                     question.schedule == Schedule() ? "" : ", " + schedule_text(question.schedule),
                     "\n", explanation.empty() ? bounds_text(reports, true) : explanation));
  }
  return kExitSame;
}

}  // namespace

Action define_bound(Command& command) {
  auto options = std::make_shared<BoundOptions>();
  options->unit.add_to(command);
  command.option("--k", options->depth, "The number of products [one block]")
      .between(1, kDeepestBound);
  const Option schedule =
      command.option("--schedule", options->schedule, "As for gemm: promote=128,out=bf16")
          .value_name("TEXT");
  command.flag("--zero-c", options->zero_c, "Only for c = +0");
  command.option("-o,--output", options->output, "Write the four witnesses as vectors")
      .value_name("FILE")
      .excludes(schedule);
  const Option json = command.flag("--json", options->json, "Print one JSON object");
  command.option("--explain", options->explained, "Show how one witness's result comes about")
      .choices({"all-relative", "all-absolute", "normal-relative", "normal-absolute"})
      .excludes(json);
  command.example("mmalab bound --arch h100 --in e4m3 --k 4096",
                  "The most that a long fp8 sum can be off");
  command.example("mmalab bound --arch h100 --in e4m3 --k 4096 --schedule promote=128",
                  "The same with promotion");
  return [options] { return run_bound(*options); };
}

}  // namespace mmalab
