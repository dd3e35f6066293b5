#include "cli/bounds/bound_report.h"

#include "vectors/files/vec_file.h"

namespace mmalab {
namespace {

constexpr int kBoundDigits = 4;

std::string hex_list(std::span<const Code> codes, const Format& format) {
  std::vector<std::string> words;
  for (const Code code : codes) words.push_back(to_hex(code, format.bits()));
  return join(words, ",");
}

// A short vector is spelt out, so that it can be edited. Any other is found again.
std::string explaining_command(const BoundQuestion& question, const Dot& dot,
                               const std::string& unit_words, const std::string& label) {
  constexpr std::size_t kMostTyped = 16;
  const Unit& unit = question.unit;
  const bool is_plain = question.schedule == Schedule();
  if (!is_plain || question.depth > kMostTyped || unit.scale) {
    return concat("mmalab bound ", unit_words, " --k ", question.depth,
                  is_plain ? "" : " --schedule " + shell_word(schedule_text(question.schedule)),
                  question.has_c ? "" : " --zero-c", " --explain ", label);
  }
  return concat("mmalab explain ", unit_words, " --hex --a ", hex_list(dot.a, unit.a), " --b ",
                hex_list(dot.b, unit.b), " --c ", hex_list({&dot.c, 1}, unit.c_format()));
}

Json report_json(const BoundReport& report) {
  Json object;
  for (const BoundFigure& figure : report.figures) {
    const std::string prefix = &figure == report.figures.data() ? "" : "absolute_";
    object[figure.name] = figure.losses.total().value().double_above();
    object[prefix + "vector"] = figure.row;
    object[prefix + "attained"] = figure.witness.attained.double_below();
    object[prefix + "explain"] = figure.command;
    Json& shares = object[prefix + "shares"] = Json::object();
    for (const auto& [cause, share] : figure.losses.shares)
      shares[cause] = share.value().double_above();
  }
  object["safe_exponent"] = report.safe_exponent ? Json(*report.safe_exponent) : Json();
  return object;
}

}  // namespace

BoundReports bound_reports(BoundQuestion question, const std::string& unit_words) {
  RowFormats formats = row_formats(question.unit);
  formats.d = question.schedule.out.value_or(formats.d);
  BoundReports reports{{{"all", "All finite operands"},
                        {"normal", "Where a, b, c and the scales are normal or zero"}}};
  for (BoundReport& report : reports) {
    question.operands = &report == reports.data() ? OperandSet::kAll : OperandSet::kNormal;
    const ErrorBound bound = derive_bound(question);
    report.safe_exponent = bound.safe_exponent;
    report.figures = {
        {{"relative", bound.relative, find_witness(question, bound, BoundPart::kRelative)},
         {"absolute", bound.absolute, find_witness(question, bound, BoundPart::kAbsolute)}}};
    for (BoundFigure& figure : report.figures) {
      const Witness& witness = figure.witness;
      figure.row = row_line(formats, witness.dot, witness.d);
      figure.command =
          explaining_command(question, witness.dot, unit_words, report.label_of(figure));
    }
  }
  return reports;
}

std::string bounds_text(const BoundReports& reports, bool with_commands) {
  std::string text =
      "With S = |c| + sum |a b|, and unless something overflows: "
      "|d - exact| <= relative * S + absolute\n";
  for (const BoundReport& report : reports) {
    std::vector<TextRow> rows;
    std::string commands;
    for (const BoundFigure& figure : report.figures) {
      std::vector<std::string> shares;
      for (const auto& [cause, share] : figure.losses.shares)
        shares.push_back(concat(cause, " ", share.value().text_above(kBoundDigits)));
      rows.push_back({figure.name, figure.losses.total().value().text_above(kBoundDigits),
                      figure.witness.attained.text_below(kBoundDigits), join(shares)});
      if (with_commands && !figure.witness.attained.is_zero())
        commands += concat("  The ", figure.name, " witness: ", figure.command, "\n");
    }
    text +=
        concat("\n", report.title, "\n", columns_text({"", "bound", "witness", "from"}, rows, "l"),
               report.safe_exponent
                   ? concat("  Nothing overflows while S <= 2^", *report.safe_exponent, ".\n")
                   : "  Nothing can overflow.\n",
               commands);
  }
  return text;
}

Json bounds_json(const std::string& label, const BoundQuestion& question,
                 const BoundReports& reports) {
  Json whole{{"unit", label},
             {"k", question.depth},
             {"schedule", schedule_text(question.schedule)},
             {"zero_c", !question.has_c}};
  for (const BoundReport& report : reports) whole[report.key] = report_json(report);
  return whole;
}

}  // namespace mmalab
