#include "cli/vectors/replay_report.h"

#include <filesystem>

#include "cli/console.h"
#include "cli/dot_text.h"
#include "cli/json_output.h"
#include "model/blocks/value.h"
#include "model/netlist/netlist.h"

namespace mmalab {
namespace {

std::string code_list(const Format& format, const std::vector<Code>& codes) {
  std::vector<std::string> words;
  words.reserve(codes.size());
  for (const Code code : codes) words.push_back("0x" + to_hex(code, format.bits()));
  return join(words, ",");
}

// A row from a pipe cannot be read again, so its command carries the operands.
std::string explain_operands(const SetResult& set, const NamedUnit& named, const Dot& dot,
                             const UnitRequest& request) {
  const Unit& unit = named.unit;
  SetResolver resolver(request);
  std::string words = concat(unit_arguments(named, resolver.design_for(set.header)), " --a ",
                             code_list(unit.a, dot.a), " --b ", code_list(unit.b, dot.b), " --c ",
                             code_list(unit.c_format(), {dot.c}));
  if (const auto& scale = unit.scale) {
    if (scale->scales_a()) words += " --scale-a " + code_list(scale->format, dot.scale_a);
    if (scale->scales_b()) words += " --scale-b " + code_list(scale->format, dot.scale_b);
  }
  if (expand(unit).random_inputs > 0) {
    words += concat(" --position ", dot.position);
  }
  return words;
}

std::string explain_command(const SetResult& set, const NamedUnit& named, const Row& row,
                            const UnitRequest& request) {
  const std::string& file = set.header.place.file;
  if (!std::filesystem::is_regular_file(file)) {
    return "mmalab explain " + explain_operands(set, named, row.dot, request);
  }
  std::string command = "mmalab explain " + path_word(concat(file, ":", row.line));
  if (!request.arch.empty()) command += " --arch " + shell_word(request.arch);
  if (!request.query.instr.empty()) command += " --instr " + shell_word(request.query.instr);
  for (const Setting& setting : request.query.settings) {
    command += " --set " + shell_word(setting.text());
  }
  return command;
}

std::optional<std::uint64_t> ulps_off(const Format& format, const Mismatch& mismatch) {
  if (mismatch.row.d.match == Expected::Match::kAnyNan) return std::nullopt;
  return ulp_distance(format, mismatch.row.d.nearest_to(format, mismatch.computed),
                      mismatch.computed);
}

std::string expected_decimal(const Format& format, const Expected& d) {
  if (d.match == Expected::Match::kInterval)
    return concat(decimal_text(format, d.code), " to ", decimal_text(format, d.high));
  return d.match == Expected::Match::kAnyNan ? "nan" : decimal_text(format, d.code);
}

template <typename Visit>
void for_shown_mismatches(const ReplayResult& result, std::size_t shown, const Visit& visit) {
  for (const SetResult& set : result.sets) {
    for (const Mismatch& mismatch : set.first_mismatches) {
      if (!set.unit || shown == 0) return;
      --shown;
      visit(set, *set.unit, mismatch);
    }
  }
}

std::string divergence_text(const std::optional<Divergence>& divergence) {
  if (!divergence) return "";
  return concat(
      "  first difference: ", divergence->signal, " is ", divergence->sc, " on sc and ",
      divergence->rtl, " on rtl",
      divergence->step == 0 ? "" : concat(", in step ", divergence->step + 1, " of the chain"),
      "\n");
}

std::string results_text(const Format& format, const Mismatch& mismatch) {
  const auto ulps = ulps_off(format, mismatch);
  const std::string distance = mismatch.row.d.is_met_by(format, mismatch.computed) ? "d is right"
                               : !ulps      ? "no distance in ulps: not both finite"
                               : *ulps == 0 ? "0 ulps: only the sign of zero differs"
                                            : count_text(*ulps, "ulp");
  return columns_text(
      {},
      {{"expected", mismatch.row.d.text(format), expected_decimal(format, mismatch.row.d)},
       {"computed", to_hex(mismatch.computed, format.bits()),
        decimal_text(format, mismatch.computed), distance}},
      "l");
}

std::string mismatch_text(const SetResult& set, const NamedUnit& named, const Mismatch& mismatch,
                          const UnitRequest& request) {
  return concat("\n", set.header.place.file, ":", mismatch.row.line, ": ", named.label(), "\n",
                results_text(named.unit.acc, mismatch), divergence_text(mismatch.divergence), "  ",
                explain_command(set, named, mismatch.row, request), "\n");
}

std::string mismatches_text(std::uint64_t count) {
  return concat(with_commas(count), count == 1 ? " mismatch" : " mismatches");
}

// Each visit gets the command that explains the group's example.
template <typename Visit>
void for_groups(const ReplayResult& result, const ReportContext& context, const Visit& visit) {
  for (const auto& [symptom, group] : context.causes.groups) {
    const SetResult& set = result.sets[group.set];
    if (!set.unit) continue;
    const Row& row = group.example.row;
    visit(name_in(kSymptomNames, symptom), group, set, *set.unit,
          group.expected_from.empty()
              ? explain_command(set, *set.unit, row, context.request)
              : "mmalab explain " + explain_operands(set, *set.unit, row.dot, context.request));
  }
}

std::string groups_text(const ReplayResult& result, const ReportContext& context) {
  std::string text;
  std::uint64_t total = 0;
  bool is_any_shrunk = false;
  for_groups(result, context,
             [&](std::string_view symptom, const MismatchGroup& group, const SetResult& set,
                 const NamedUnit& named, const std::string& command) {
               const Row& row = group.example.row;
               const std::string place = concat(set.header.place.file, ":", row.line);
               const bool is_shrunk = !group.expected_from.empty();
               text += concat("\n", symptom, ": ", mismatches_text(group.count), "\n  ",
                              is_shrunk ? concat("shrunk from ", place, ", against the model of ",
                                                 group.expected_from)
                                        : concat("the smallest is ", place),
                              "\n  ", terms_text(row_formats(named.unit), row.dot), "\n",
                              results_text(named.unit.acc, group.example), "  ", command, "\n");
               total += group.count;
               is_any_shrunk |= is_shrunk;
             });
  if (total == 0) return "";
  const std::size_t groups = context.causes.groups.size();
  const char* note =
      context.shrunk_all && !is_any_shrunk
          ? "Nothing was shrunk: no model here gives the file's d for these rows.\n"
      : !context.shrunk_all && is_any_shrunk && groups > 1 && context.causes.knobs.empty()
          ? "One cause may fill several groups; --shrink sorts them better.\n"
          : "";
  return concat("\n", mismatches_text(total), " in ", count_text(groups, "group"), "\n", text, "\n",
                note);
}

std::vector<std::string> setting_words(const std::vector<Setting>& settings) {
  std::vector<std::string> words;
  words.reserve(settings.size());
  for (const Setting& setting : settings) words.push_back(setting.text());
  return words;
}

std::string knobs_text(const ReportContext& context) {
  const Causes& causes = context.causes;
  if (causes.knobs.empty()) return "";
  return wrapped_text(
      "",
      concat("One knob explains them all: with --set ",
             join(setting_words(causes.knobs), " or --set "), " the model gives ",
             !context.engine_is_under_test ? "the file's"
             : context.engine == "rtl"     ? "the RTL's"
                                           : "the device's",
             " d on every mismatch",
             causes.matches_tried == 0 ? ""
                                       : concat(", and on the ", with_commas(causes.matches_tried),
                                                " other vectors that were tried"),
             "."),
      0);
}

// The folder that all the sets' files lie in, with its slash; the table names it once.
std::string common_folder(const ReplayResult& result) {
  std::string folder = result.sets.front().header.place.file;
  for (const SetResult& set : result.sets) {
    const std::string& file = set.header.place.file;
    folder.erase(std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first,
                 folder.end());
  }
  return folder.substr(0, folder.rfind('/') + 1);
}

std::string sets_table(const ReplayResult& result) {
  const std::string folder = common_folder(result);
  std::vector<std::vector<std::string>> rows{
      {folder.empty() ? "set" : "set in " + folder, "unit", "origin", "vectors", "mismatches"}};
  for (const SetResult& set : result.sets) {
    const SetHeader& header = set.header;
    const std::string formats = concat(header.a, header.a == header.b ? "" : "," + header.b,
                                       header.scale.empty() ? "" : " x " + header.scale);
    rows.push_back({header.place.text().substr(folder.size()),
                    set.unit ? set.unit->label() : concat("none for ", formats, " -> ", header.acc),
                    header.origin.empty() ? "-" : header.origin, with_commas(set.vectors),
                    set.has_fault ? "fault"
                    : set.unit    ? with_commas(set.mismatches)
                                  : "skipped"});
  }
  return columns_text({}, rows, "lllrr", 0);
}

}  // namespace

std::string replay_text(const ReplayResult& result, const ReportContext& context) {
  std::string text = sets_table(result);
  for_shown_mismatches(result, context.shown_mismatches, [&](const auto&... mismatch) {
    text += mismatch_text(mismatch..., context.request);
  });
  if (result.mismatches > context.shown_mismatches) {
    text += concat("\n", with_commas(result.mismatches - context.shown_mismatches),
                   " more not shown; --max-mismatches sets how many are.\n");
  }
  const std::string groups = groups_text(result, context);
  text += concat(groups.empty() ? "\n" : groups, knobs_text(context));
  for (const std::string& file : context.wave_files) {
    text += concat("waveforms: gtkwave ", path_word(file), "\n");
  }
  text += concat(with_commas(result.vectors - result.mismatches), " of ",
                 with_commas(result.vectors), " vectors match on ", context.engine);
  if (result.mismatches > 0) text += concat("; ", with_commas(result.mismatches), " differ");
  if (result.skipped_sets > 0) {
    text += concat("; skipped ", with_commas(result.skipped_vectors), " in ",
                   count_text(result.skipped_sets, "set"), " with no unit for their formats");
  }
  if (!result.faults.empty())
    text +=
        concat("; ", count_text(result.faults.size(), "fault"), " left other vectors unchecked");
  return text + ".\n";
}

std::string replay_json(const ReplayResult& result, const ReportContext& context) {
  Json sets = Json::array();
  for (const SetResult& set : result.sets) {
    sets.push_back({{"file", set.header.place.file},
                    {"line", set.header.place.line},
                    {"unit", set.unit ? Json(set.unit->label()) : Json()},
                    {"origin", set.header.origin},
                    {"vectors", set.vectors},
                    {"mismatches", set.mismatches},
                    {"skipped", set.skip_reason.empty() ? Json() : Json(set.skip_reason)},
                    {"fault", set.has_fault}});
  }
  Json first = Json::array();
  for_shown_mismatches(
      result, context.shown_mismatches,
      [&](const SetResult& set, const NamedUnit& named, const Mismatch& mismatch) {
        const Format& format = named.unit.acc;
        const auto ulps = ulps_off(format, mismatch);
        first.push_back({{"file", set.header.place.file},
                         {"line", mismatch.row.line},
                         {"expected", mismatch.row.d.text(format)},
                         {"computed", to_hex(mismatch.computed, format.bits())},
                         {"ulps", ulps ? Json(*ulps) : Json()},
                         {"explain", explain_command(set, named, mismatch.row, context.request)}});
        if (const auto& divergence = mismatch.divergence) {
          first.back()["divergence"] = {{"step", divergence->step},
                                        {"block", divergence->block},
                                        {"signal", divergence->signal},
                                        {"sc", divergence->sc},
                                        {"rtl", divergence->rtl}};
        }
      });
  Json groups = Json::array();
  for_groups(result, context,
             [&](std::string_view symptom, const MismatchGroup& group, const SetResult& set,
                 const NamedUnit& named, const std::string& command) {
               const Row& row = group.example.row;
               const Format& format = named.unit.acc;
               const bool is_shrunk = !group.expected_from.empty();
               groups.push_back({{"symptom", symptom},
                                 {"count", group.count},
                                 {"file", set.header.place.file},
                                 {"line", row.line},
                                 {"shrunk_against", is_shrunk ? Json(group.expected_from) : Json()},
                                 {"vector", row_line(row_formats(named.unit), row.dot)},
                                 {"expected", row.d.text(format)},
                                 {"computed", to_hex(group.example.computed, format.bits())},
                                 {"explain", command}});
             });
  const Json report{{"engine", context.engine},
                    {"vectors", result.vectors},
                    {"mismatches", result.mismatches},
                    {"skipped_sets", result.skipped_sets},
                    {"skipped_vectors", result.skipped_vectors},
                    {"faults", result.faults},
                    {"sets", sets},
                    {"first_mismatches", first},
                    {"groups", groups},
                    {"explaining_knobs", setting_words(context.causes.knobs)},
                    {"waves", context.wave_files}};
  return json_text(report);
}

}  // namespace mmalab
