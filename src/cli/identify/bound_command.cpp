#include "bounds/witness.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/unit_options.h"
#include "support/output_file.h"
#include "vectors/files/vec_file.h"

namespace mmalab {
namespace {

struct BoundOptions {
  UnitOptions unit;
  std::uint64_t depth = 0;
  std::string schedule;
  std::string output;
  bool json = false;
};

// One of the two numbers of a bound, with its witness.
struct BoundFigure {
  std::string name;
  Losses losses;
  Witness witness;
  std::string row;
  std::string command;  // that explains the witness; empty if there is none
};

struct BoundReport {
  const char* key;
  const char* title;
  std::optional<int> safe_exponent;
  std::array<BoundFigure, 2> figures;
};

std::string hex_list(std::span<const Code> codes, const Format& format) {
  std::vector<std::string> words;
  for (const Code code : codes) words.push_back(to_hex(code, format.bits()));
  return join(words, ",");
}

// A long vector is explained from the file, whose first line is its header.
std::string explaining_command(const Dot& dot, const Unit& unit, const std::string& arguments,
                               const std::string& file, int line) {
  constexpr std::size_t kMostTyped = 128;
  if (!file.empty())
    return concat("mmalab explain ",
                  shell_word(concat(file[0] == '-' ? "./" : "", file, ":", line)));
  if (dot.a.size() > kMostTyped) return "";
  std::string command =
      concat("mmalab explain ", arguments, " --hex --a ", hex_list(dot.a, unit.a), " --b ",
             hex_list(dot.b, unit.b), " --c ", hex_list({&dot.c, 1}, unit.c_format()));
  if (!dot.scale_a.empty())
    command += " --scale-a " + hex_list(dot.scale_a, unit.scale.value_or(BlockScale{}).format);
  if (!dot.scale_b.empty())
    command += " --scale-b " + hex_list(dot.scale_b, unit.scale.value_or(BlockScale{}).format);
  return command;
}

double double_below(const Real& value) {
  return 0 - (-value).double_above();
}

// A limit is printed rounded up, and what a witness attains rounded down.
std::string figure_text(const Real& value, bool is_limit) {
  if (value.is_zero()) return "0";
  const Real margin = value.times_power_of_two(-10);
  std::string text = value.text(4);
  if (text.front() != '~') return text;
  return (is_limit ? value + margin : value - margin).text(4).substr(1);
}

std::string bound_text(const BoundReport& report) {
  std::string text = concat("\n", report.title, "\n");
  std::vector<TextRow> rows;
  for (const BoundFigure& figure : report.figures) {
    std::vector<std::string> shares;
    for (const auto& [cause, share] : figure.losses.shares)
      shares.push_back(concat(cause, " ", figure_text(share.value(), true)));
    rows.push_back({figure.name, figure_text(figure.losses.total().value(), true),
                    figure_text(figure.witness.attained, false), join(shares)});
  }
  text += columns_text({"", "bound", "witness", "from"}, rows, "l");
  text += report.safe_exponent
              ? concat("  Nothing overflows while S <= 2^", *report.safe_exponent, ".\n")
              : "  Nothing can overflow.\n";
  for (const BoundFigure& figure : report.figures) {
    if (!figure.command.empty() && !figure.witness.attained.is_zero())
      text += concat("  The ", figure.name, " witness: ", figure.command, "\n");
  }
  return text;
}

Json bound_json(const BoundReport& report) {
  Json object;
  for (const BoundFigure& figure : report.figures) {
    const std::string prefix = &figure == report.figures.data() ? "" : "absolute_";
    object[figure.name] = figure.losses.total().value().double_above();
    object[prefix + "vector"] = figure.row;
    object[prefix + "attained"] = double_below(figure.witness.attained);
    object[prefix + "explain"] = figure.command.empty() ? Json() : Json(figure.command);
    Json& shares = object[prefix + "shares"] = Json::object();
    for (const auto& [cause, share] : figure.losses.shares)
      shares[cause] = share.value().double_above();
  }
  object["safe_exponent"] = report.safe_exponent ? Json(*report.safe_exponent) : Json();
  return object;
}

int run_bound(const BoundOptions& options) {
  const Design design = options.unit.design();
  const NamedUnit named = options.unit.select();
  BoundQuestion question{named.unit, options.depth == 0 ? named.unit.n_fma : options.depth,
                         parse_schedule(options.schedule, design.formats)};
  const bool is_plain = question.schedule == Schedule();
  if (options.output == "-") throw Error("the report takes standard output; give -o a file");
  SetHeader header = header_for(named, design);
  if (!options.output.empty()) header.arch = arch_seen_from(options.output, header.arch);
  header.origin = "model";
  RowFormats formats = row_formats(named.unit);
  formats.d = question.schedule.out.value_or(formats.d);

  std::array<BoundReport, 2> reports{
      {{"all", "All finite operands"},
       {"normal", "Where a, b, c and the scales are normal or zero"}}};
  std::string rows;
  int line = 1;
  for (BoundReport& report : reports) {
    question.operands = &report == reports.data() ? OperandSet::kAll : OperandSet::kNormal;
    const ErrorBound bound = derive_bound(question);
    report.safe_exponent = bound.safe_exponent;
    report.figures = {
        {{"relative", bound.relative, find_witness(question, bound, BoundPart::kRelative)},
         {"absolute", bound.absolute, find_witness(question, bound, BoundPart::kAbsolute)}}};
    for (BoundFigure& figure : report.figures) {
      append_row(figure.row, formats, figure.witness.dot, figure.witness.d);
      rows += figure.row;
      figure.row.pop_back();
      if (is_plain)
        figure.command = explaining_command(figure.witness.dot, named.unit,
                                            unit_arguments(named, design), options.output, ++line);
    }
  }
  if (!options.output.empty()) write_file(options.output, header_line(header) + rows);

  if (options.json) {
    Json whole{{"unit", named.label()},
               {"k", question.depth},
               {"schedule", schedule_text(question.schedule)}};
    for (const BoundReport& report : reports) whole[report.key] = bound_json(report);
    print_out(json_text(whole));
    return kExitSame;
  }
  print_out(concat(named.label(), ", K = ", question.depth,
                   is_plain ? "" : ", " + schedule_text(question.schedule),
                   "\nWith S = |c| + sum |a b|, and unless something overflows: |d - exact| <= "
                   "relative * S + absolute\n",
                   bound_text(reports[0]), bound_text(reports[1])));
  if (reports[0].figures[0].command.empty())
    print_out(is_plain ? "\n-o FILE writes the witnesses, and says how to explain them.\n"
                       : "\n--json has the witnesses.\n");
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
  command.option("-o,--output", options->output, "Write the four witnesses as vectors")
      .value_name("FILE")
      .excludes(schedule);
  command.flag("--json", options->json, "Print one JSON object");
  command.example("mmalab bound --arch h100 --in e4m3 --k 4096",
                  "The most that a long fp8 sum can be off");
  command.example("mmalab bound --arch h100 --in e4m3 --k 4096 --schedule promote=128",
                  "The same with promotion");
  return [options] { return run_bound(*options); };
}

}  // namespace mmalab
