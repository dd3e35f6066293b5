#include "cli/matrix/verify_report.h"

#include <algorithm>

#include "cli/json_output.h"
#include "matrix/verify/explain_element.h"
#include "support/layout.h"

namespace mmalab {
namespace {

// The options of `gemm` that give the candidate's D.
std::string candidate_arguments(const VerifyReport& report, const Candidate& candidate) {
  const NamedUnit& named = candidate.units.front();
  std::string words =
      unit_arguments(named, *std::ranges::find(report.designs, named.arch, &Design::arch));
  if (candidate.rounding) words += " --round " + name_in(kRoundingNames, *candidate.rounding);
  const Schedule& schedule = candidate.product.schedule();
  return schedule == Schedule()
             ? words
             : concat(words, " --schedule ", shell_word(schedule_text(schedule)));
}

std::string explain_command(const VerifyReport& report, const Candidate& candidate,
                            const Difference& difference) {
  const Shape index = indices_of(difference.flat, candidate.verdict.shape);
  return concat("mmalab gemm ", report.options.operand_arguments(), " ",
                candidate_arguments(report, candidate), " --explain ",
                index.empty() ? "0" : indices_text(index, ","));
}

// Such as "h100 wgmma/mma, b200 mma: fp16 -> fp32".
std::string datapath_text(const Candidate& candidate) {
  std::string text;
  const NamedUnit* previous = nullptr;
  for (const NamedUnit& named : candidate.units) {
    text += previous != nullptr && previous->design == named.design
                ? "/" + named.instr
                : concat(previous != nullptr ? ", " : "", named.design, " ", named.instr);
    previous = &named;
  }
  const Unit& unit = candidate.product.unit();
  text += concat(": ", operands_text(unit), " -> ", unit.acc.name);
  if (candidate.rounding) text += ", --round " + name_in(kRoundingNames, *candidate.rounding);
  return text;
}

std::string scope_text(const Verdict& verdict) {
  const std::size_t total = checked_size(verdict.shape);
  return verdict.checked == total
             ? concat(with_commas(total), total == 1 ? " element" : " elements")
             : concat(with_commas(verdict.checked), " sampled elements (of ", with_commas(total),
                      ")");
}

std::string mismatch_text(const Verdict& verdict) {
  std::string text = concat(with_commas(verdict.mismatches), " of ", scope_text(verdict),
                            verdict.mismatches == 1 ? " differs" : " differ");
  if (verdict.most_ulps > 0)
    text += concat(", by at most ", with_commas(verdict.most_ulps), " ulp");
  if (verdict.nan_mismatches > 0) {
    text += concat("; ", with_commas(verdict.nan_mismatches), " only in a NaN's bits");
  }
  return text;
}

std::string differences_text(const VerifyReport& report, const Candidate& candidate) {
  const Verdict& verdict = candidate.verdict;
  std::string text;
  for (const Difference& difference : verdict.differences) {
    text += concat("\nD[", indices_text(indices_of(difference.flat, verdict.shape)), "]: claimed ",
                   code_and_value(verdict.claimed_format, difference.claimed), ", model ",
                   code_and_value(verdict.format, difference.expected));
    if (difference.ulps > 0U)
      text += concat(", ", with_commas(difference.ulps.value_or(0)), " ulp apart");
    text += concat("\n  ", explain_command(report, candidate, difference), "\n");
  }
  if (const std::size_t more = verdict.mismatches - verdict.differences.size()) {
    text += concat("\nNot listed: ", with_commas(more), "; --show N lists more.\n");
  }
  return text;
}

std::string single_unit_text(const VerifyReport& report) {
  const bool matches = !report.result.matches.empty();
  const Candidate& candidate = (matches ? report.result.matches : report.result.closest).front();
  const Verdict& verdict = candidate.verdict;
  const std::string subject = concat(candidate.units.front().label(), ", schedule ",
                                     schedule_text(candidate.product.schedule()));
  if (matches)
    return concat(report.claim_name, " matches ", subject, ", in all ", scope_text(verdict), ".\n");
  std::string text = concat(report.claim_name, " does not match ", subject, ": ",
                            mismatch_text(verdict), ".\n", differences_text(report, candidate));
  for (const Format& format : report.narrower) {
    if (holds_values_of(format, verdict.format)) continue;
    text += concat("Every claimed value fits ", format.name, ": try --out ", format.name, ".\n");
  }
  if (verdict.mismatches * 100 > verdict.checked) {
    text += "--search tries this design's other units and the common schedules.\n";
  }
  return text;
}

std::string matches_text(const VerifyReport& report) {
  const SearchResult& result = report.result;
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const Candidate& match : result.matches) {
    const std::string datapath = datapath_text(match);
    auto group = std::ranges::find(groups, datapath, [](const auto& entry) { return entry.first; });
    if (group == groups.end()) group = groups.insert(group, {datapath, {}});
    group->second.push_back(schedule_text(match.product.schedule()));
  }
  std::string text = concat(report.claim_name, " is reproduced, in all ",
                            scope_text(result.matches.front().verdict), ", by ",
                            with_commas(result.matches.size()), " of ", with_commas(result.tried),
                            " combinations of unit and schedule:\n\n");
  for (const auto& [datapath, schedules] : groups) {
    text += concat("  ", datapath, "\n", wrapped_text("    schedule ", join(schedules, " | "), 6));
  }
  if (result.unfinished > 0) {
    text += concat("\n", with_commas(result.unfinished), " more agree on every element tried, and ",
                   "were not checked further: these data tell few units apart.\n");
  }
  return concat(text, "\nTo compute it again:\n  mmalab gemm ", report.options.operand_arguments(),
                " ", candidate_arguments(report, result.matches.front()), " -o again.npy\n");
}

std::string closest_text(const VerifyReport& report) {
  std::string text = concat("None of ", with_commas(report.result.tried),
                            " combinations of unit and schedule reproduces ", report.claim_name,
                            ". The closest first:\n\n");
  for (const Candidate& near : report.result.closest) {
    text += concat("  ", datapath_text(near), "\n    schedule ",
                   schedule_text(near.product.schedule()), ": ", mismatch_text(near.verdict), "\n");
  }
  return text + differences_text(report, report.result.closest.front());
}

Json candidate_json(const VerifyReport& report, const Candidate& candidate) {
  const Verdict& verdict = candidate.verdict;
  Json units = Json::array();
  for (const NamedUnit& named : candidate.units) units.push_back(named.label());
  Json differences = Json::array();
  for (const Difference& difference : verdict.differences) {
    differences.push_back({
        {"index", indices_of(difference.flat, verdict.shape)},
        {"claimed", "0x" + to_hex(difference.claimed, verdict.claimed_format.bits())},
        {"expected", "0x" + to_hex(difference.expected, verdict.format.bits())},
        {"ulps", difference.ulps ? Json(*difference.ulps) : Json()},
        {"explain", explain_command(report, candidate, difference)},
    });
  }
  return {{"units", units},
          {"schedule", schedule_text(candidate.product.schedule())},
          {"arguments", candidate_arguments(report, candidate)},
          {"format", verdict.format.name},
          {"claimed_format", verdict.claimed_format.name},
          {"mismatches", verdict.mismatches},
          {"most_ulps", verdict.most_ulps},
          {"differences", differences}};
}

}  // namespace

std::string VerifyReport::text() const {
  if (!is_search) return single_unit_text(*this);
  return result.matches.empty() ? closest_text(*this) : matches_text(*this);
}

std::string VerifyReport::json() const {
  const auto list = [&](const std::vector<Candidate>& candidates) {
    Json entries = Json::array();
    for (const Candidate& candidate : candidates)
      entries.push_back(candidate_json(*this, candidate));
    return entries;
  };
  const Verdict& best = (result.matches.empty() ? result.closest : result.matches).front().verdict;
  const Json whole{{"elements", checked_size(best.shape)}, {"checked", best.checked},
                   {"mismatches", best.mismatches},        {"tried", result.tried},
                   {"unfinished", result.unfinished},      {"matches", list(result.matches)},
                   {"closest", list(result.closest)}};
  return json_text(whole);
}

}  // namespace mmalab
