#include "cli/matrix/verify_report.h"

#include <algorithm>
#include <set>

#include "cli/json_output.h"
#include "matrix/verify/datapaths.h"
#include "matrix/verify/explain_element.h"
#include "support/layout.h"

namespace mmalab {
namespace {

// What the search chose about the operands, each option after a blank.
std::string operand_choices(const Candidate& candidate) {
  std::string words = candidate.product.is_sparse() ? " --sparse" : "";
  if (candidate.rounding) words += " --round " + name_in(kRoundingNames, *candidate.rounding);
  for (const auto& [name, value] : candidate.scaling)
    words += concat(" --", name, value.empty() ? "" : " ", value);
  return words;
}

// The options of `gemm` that give the candidate's D.
std::string candidate_arguments(const VerifyReport& report, const Candidate& candidate) {
  const NamedUnit& named = candidate.units.front();
  std::string words =
      unit_arguments(named, *std::ranges::find(report.designs, named.arch, &Design::arch));
  words += operand_choices(candidate) + report.emulation;
  const Schedule& schedule = candidate.product.schedule();
  return schedule == Schedule()
             ? words
             : concat(words, " --schedule ", shell_word(schedule_text(schedule)));
}

std::string explain_command(const VerifyReport& report, const Candidate& candidate,
                            const Difference& difference) {
  if (!report.emulation.empty()) return "";
  const Shape index = indices_of(difference.flat, candidate.verdict.shape);
  return concat("mmalab gemm ", report.options.operand_arguments(), " ",
                candidate_arguments(report, candidate), " --explain ",
                index.empty() ? "0" : indices_text(index, ","));
}

// Such as "h100 wgmma/mma, b200 mma".
std::string units_text(const std::vector<NamedUnit>& units) {
  std::string text;
  const NamedUnit* previous = nullptr;
  for (const NamedUnit& named : units) {
    text += previous != nullptr && previous->design == named.design
                ? "/" + named.instr
                : concat(previous != nullptr ? ", " : "", named.design, " ", named.instr);
    previous = &named;
  }
  return text;
}

std::string datapath_text(const Candidate& candidate) {
  const Unit& unit = candidate.product.unit();
  std::string text =
      concat(units_text(candidate.units), ": ", operands_text(unit), " -> ", unit.acc.name);
  if (unit.k && *unit.k < unit.n_fma) text += concat(", --set k=", *unit.k);
  const std::string choices = operand_choices(candidate);
  return choices.empty() ? text : concat(text, ",", choices);
}

std::string scope_text(const VerifyReport& report, const Verdict& verdict) {
  std::string text = with_commas(verdict.checked);
  if (verdict.checked == report.elements)
    return text + (verdict.checked == 1 ? " element" : " elements");
  return concat(text, report.seed ? " sampled" : " shown", " elements (of ",
                with_commas(report.elements), report.seed ? concat("; --seed ", *report.seed) : "",
                ")");
}

std::string precision_text(const VerifyReport& report) {
  if (!report.printing) return "";
  return concat(report.claim_name,
                " is text, and was judged to the digits shown: ", report.printing->digits_text(),
                ".\n");
}

// The GPUs, other than the user's, in which a unit gives every element that was checked.
std::set<std::string> gpus_alike(const VerifyReport& report) {
  std::set<std::string> gpus;
  const SearchResult& result = report.result;
  for (const Candidate& match : result.matches) {
    for (const NamedUnit& named : match.units) gpus.insert(named.design);
  }
  for (const RivalVerdict& rival : result.rivals) {
    if (rival.differing > 0 || rival.compared < result.matches.front().verdict.checked) continue;
    for (const NamedUnit& named : rival.units) gpus.insert(named.design);
  }
  if (!report.options.unit.arch.empty()) gpus.erase(report.designs.front().name);
  return gpus;
}

// The nearest datapath of a GPU that is not among those alike, or else any that differs.
const RivalVerdict* nearest_rival(const VerifyReport& report) {
  std::set<std::string> alike = gpus_alike(report);
  if (!report.options.unit.arch.empty()) alike.insert(report.designs.front().name);
  const auto& rivals = report.result.rivals;
  auto nearest = std::ranges::find_if(rivals, [&](const RivalVerdict& rival) {
    return std::ranges::any_of(
        rival.units, [&](const NamedUnit& named) { return !alike.contains(named.design); });
  });
  if (nearest == rivals.end()) nearest = std::ranges::find_if(rivals, &RivalVerdict::differing);
  return nearest == rivals.end() ? nullptr : &*nearest;
}

std::string strength_text(const VerifyReport& report) {
  if (report.result.rivals.empty()) return "";
  const std::set<std::string> gpus = gpus_alike(report);
  const bool is_blind = report.options.unit.arch.empty();
  std::string text =
      wrapped_text(is_blind ? "GPUs that give this D: " : "Other GPUs that give this D: ",
                   (gpus.empty() ? "none" : join({gpus.begin(), gpus.end()})) + ".", 2);
  const auto is_on_cores = [](const Candidate& match) {
    return is_plain_core(match.units.front());
  };
  if (std::ranges::any_of(report.result.matches, is_on_cores)) {
    text +=
        "ffma is plain IEEE arithmetic, without a matrix unit: any GPU could give these bits.\n";
  }
  const RivalVerdict* rival = nearest_rival(report);
  if (rival == nullptr)
    return text + "No element tells any built-in unit of these formats apart.\n";
  return text + wrapped_text("The nearest rival: ",
                             concat(units_text(rival->units), ", which differs in ",
                                    rival->differing == 0 ? "none" : with_commas(rival->differing),
                                    " of ", with_commas(rival->compared), " elements compared."),
                             2);
}

std::string mismatch_text(const VerifyReport& report, const Verdict& verdict) {
  std::string text = concat(with_commas(verdict.mismatches), " of ", scope_text(report, verdict),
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
    const std::string command = explain_command(report, candidate, difference);
    text += command.empty() ? "\n" : concat("\n  ", command, "\n");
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
  if (matches) {
    return concat(report.claim_name, " matches ", subject, ", in all ", scope_text(report, verdict),
                  ".\n", precision_text(report), strength_text(report));
  }
  std::string text =
      concat(report.claim_name, " does not match ", subject, ": ", mismatch_text(report, verdict),
             ".\n", precision_text(report), differences_text(report, candidate));
  for (const Format& format : report.narrower) {
    if (holds_values_of(format, verdict.format)) continue;
    text += concat("Every claimed value fits ", format.name, ": try --out ", format.name, ".\n");
  }
  if (verdict.mismatches * 100 > verdict.checked) {
    text += "--search tries this design's other units and the common schedules.\n";
  }
  return text;
}

std::string no_digest_text(const VerifyReport& report) {
  const SearchResult& result = report.result;
  if (!report.is_search) {
    return "The digest is not that of this unit's D. --search tries this design's other units and "
           "the\n"
           "common schedules.\n";
  }
  std::string text = concat("None of ", with_commas(result.tried),
                            " combinations of unit and schedule gives the digest.\n");
  if (result.untried == 0) return text;
  return concat(text, with_commas(result.untried),
                " less likely ones were not tried: narrow the search ",
                "with options such as --arch and --out,\nor give --tries ",
                result.tried + result.untried, ".\n");
}

std::string schedule_with_kernels(const Candidate& candidate) {
  return concat(
      schedule_text(candidate.product.schedule()),
      candidate.kernels.empty() ? "" : concat(" (as in ", join(candidate.kernels, " and "), ")"));
}

std::string matches_text(const VerifyReport& report) {
  constexpr std::size_t kSchedulesShown = 6;
  const SearchResult& result = report.result;
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const Candidate& match : result.matches) {
    const std::string datapath = datapath_text(match);
    auto group = std::ranges::find(groups, datapath, [](const auto& entry) { return entry.first; });
    if (group == groups.end()) group = groups.insert(group, {datapath, {}});
    group->second.push_back(schedule_with_kernels(match));
  }
  std::string text = concat(report.claim_name, " is reproduced, in all ",
                            scope_text(report, result.matches.front().verdict), ", by ",
                            with_commas(result.matches.size()), " of ", with_commas(result.tried),
                            " combinations of unit and schedule:\n\n");
  for (const auto& [datapath, schedules] : groups) {
    text += wrapped_text("  ", datapath, 6);
    for (std::size_t i = 0; i < std::min(schedules.size(), kSchedulesShown); ++i) {
      text += concat("    schedule ", schedules[i], "\n");
    }
    if (schedules.size() > kSchedulesShown) {
      text += concat("    and ", with_commas(schedules.size() - kSchedulesShown),
                     " more, which --json lists\n");
    }
  }
  if (result.unfinished > 0) {
    text += concat("\n", with_commas(result.unfinished), " more agree on every element tried, and ",
                   "were not checked further: these data tell few units apart.\n");
  }
  const std::string strength = precision_text(report) + strength_text(report);
  return concat(text, strength.empty() ? "" : "\n", strength,
                "\nTo compute it again:\n  mmalab gemm ", report.options.operand_arguments(), " ",
                candidate_arguments(report, result.matches.front()), " -o again.npy\n");
}

std::string closest_text(const VerifyReport& report) {
  std::string text = concat("None of ", with_commas(report.result.tried),
                            " combinations of unit and schedule reproduces ", report.claim_name,
                            ". The closest first:\n\n");
  for (const Candidate& near : report.result.closest) {
    text += concat("  ", datapath_text(near), "\n    schedule ", schedule_with_kernels(near), ": ",
                   mismatch_text(report, near.verdict), "\n");
  }
  return text + precision_text(report) + differences_text(report, report.result.closest.front());
}

Json labels_json(const std::vector<NamedUnit>& units) {
  Json labels = Json::array();
  for (const NamedUnit& named : units) labels.push_back(named.label());
  return labels;
}

Json rival_json(const RivalVerdict& rival) {
  return {{"units", labels_json(rival.units)},
          {"compared", rival.compared},
          {"differing", rival.differing}};
}

Json candidate_json(const VerifyReport& report, const Candidate& candidate) {
  const Verdict& verdict = candidate.verdict;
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
  return {{"units", labels_json(candidate.units)},
          {"schedule", schedule_text(candidate.product.schedule())},
          {"kernels", candidate.kernels},
          {"arguments", candidate_arguments(report, candidate)},
          {"format", verdict.format.name},
          {"claimed_format", verdict.claimed_format.name},
          {"mismatches", verdict.mismatches},
          {"most_ulps", verdict.most_ulps},
          {"differences", differences}};
}

}  // namespace

std::string VerifyReport::text() const {
  if (result.matches.empty() && result.closest.empty()) return no_digest_text(*this);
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
  const auto& found = result.matches.empty() ? result.closest : result.matches;
  const RivalVerdict* nearest = nearest_rival(*this);
  Json rivals = Json::array();
  for (const RivalVerdict& rival : result.rivals) rivals.push_back(rival_json(rival));
  const Json whole{{"elements", elements},
                   {"checked", found.empty() ? elements : found.front().verdict.checked},
                   {"mismatches", found.empty() ? Json() : Json(found.front().verdict.mismatches)},
                   {"seed", seed ? Json(*seed) : Json()},
                   {"digits", printing ? Json{{"decimals", printing->decimals.value_or(0)},
                                              {"significant", printing->significant}}
                                       : Json()},
                   {"tried", result.tried},
                   {"untried", result.untried},
                   {"unfinished", result.unfinished},
                   {"matches", list(result.matches)},
                   {"closest", list(result.closest)},
                   {"same_gpus", gpus_alike(*this)},
                   {"nearest_rival", nearest != nullptr ? rival_json(*nearest) : Json()},
                   {"rivals", rivals}};
  return json_text(whole);
}

}  // namespace mmalab
