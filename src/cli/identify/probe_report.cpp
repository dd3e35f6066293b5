#include "cli/identify/probe_report.h"

#include "cli/console.h"
#include "cli/dot_text.h"
#include "cli/json_output.h"
#include "identify/probe/other_fits.h"
#include "model/designs/design_file.h"
#include "model/engine/ref.h"

namespace mmalab {
namespace {

Code computed_by(const Unit& unit, const Dot& dot) {
  return make_ref_engine(unit)->evaluate_one(dot);
}

std::string observed_text(const Format& format, const Expected& d) {
  return d.match == Expected::Match::kCode ? result_text(format, d.code) : d.text(format);
}

// Where only a class of results was recorded, the file gets one of that class.
std::string observed_line(const Unit& unit, const Observation& seen) {
  const Code d = seen.d.match == Expected::Match::kAnyNan ? unit.nan() : seen.d.code;
  return row_line(row_formats(unit), seen.dot, d);
}

// One vector, and the rivals that it rules out.
struct Ruling {
  Observation seen;
  std::vector<const Rival*> rivals;
};

// A few vectors that between them rule out all of a knob's rivals.
std::vector<Ruling> rulings_of(const KnobFinding& finding) {
  std::vector<Ruling> rulings;
  for (const Rival& rival : finding.rivals) {
    if (!rival.observed) continue;
    const auto engine = make_ref_engine(rival.unit);
    const auto earlier = std::ranges::find_if(rulings, [&](const Ruling& ruling) {
      return !ruling.seen.d.is_met_by(rival.unit.acc, engine->evaluate_one(ruling.seen.dot));
    });
    if (earlier == rulings.end()) {
      rulings.push_back({*rival.observed, {&rival}});
    } else {
      earlier->rivals.push_back(&rival);
    }
  }
  return rulings;
}

std::string rivals_text(const Ruling& ruling) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> parts;
  for (const Rival* rival : ruling.rivals) {
    if (parts.size() == kMostNamed) {
      parts.push_back(concat("and ", ruling.rivals.size() - kMostNamed, " more"));
      break;
    }
    const Code d = computed_by(rival->unit, ruling.seen.dot);
    parts.push_back(concat(rival->value, " would give ", to_hex(d, rival->unit.acc.bits())));
  }
  return join(parts, "; ");
}

std::vector<std::string> builtins_alike(const ProbeResult& result) {
  std::vector<std::string> names;
  for (const NamedUnit& named :
       builtins_that_fit(row_formats(result.unit), result.evidence, result.unit.k)) {
    names.push_back(concat(named.design, " ", named.instr));
  }
  return names;
}

std::string knobs_line(const Unit& unit) {
  std::vector<std::string> parts{"wiring=" + name_in(kWiringNames, unit.wiring)};
  for (const Setting& setting : settings_between(default_unit(unit.wiring), unit)) {
    parts.push_back(setting.text());
  }
  return join(parts, " ");
}

std::string depth_text(const ProbeResult& result) {
  return concat("K = ", with_commas(result.largest_depth),
                " is the largest tested; nothing is known beyond it");
}

std::string findings_text(const ProbedUnit& probed) {
  const ProbeResult& result = probed.result;
  const RowFormats formats = row_formats(result.unit);
  std::string text = "What decided each knob ([k] is the product in lane k):\n";
  std::vector<std::vector<std::string>> table{
      {"knob", "value", probed.is_live ? "cannot be told from" : "left open; these fit too"}};
  std::vector<std::string> open;
  for (const KnobFinding& finding : result.findings) {
    table.push_back({finding.knob, finding.value, join(finding.alike, "; ")});
    if (!finding.alike.empty()) open.push_back(finding.knob);
    if (!finding.rivals.empty()) {
      const bool is_choice = !probed.is_live && !finding.alike.empty();
      text += concat("\n", finding.knob, " = ", finding.value, is_choice ? " (left open)\n" : "\n");
    }
    for (const Ruling& ruling : rulings_of(finding)) {
      text += concat("  ", ruling.seen.source, ": ", terms_text(formats, ruling.seen.dot),
                     "\n    d = ", observed_text(formats.d, ruling.seen.d), "; ",
                     rivals_text(ruling), "\n");
    }
  }
  text += concat("\n", columns_text({}, table, "l", 0), "\n");
  if (!open.empty() && probed.is_live) {
    text += concat("Not observable, wholly or in part: ", join(open),
                   ".\nNo vector was found that tells",
                   " the values in the last column from the design, in ",
                   with_commas(result.hunted), " aimed at each one tried.\n");
  } else if (!open.empty()) {
    text +=
        concat("The vectors leave open: ", join(open), ".\nThe value shown for each is a choice",
               " and not a finding. The search for other fits is not exhaustive.\n");
  }
  return text;
}

std::string fit_text(const ProbedUnit& probed) {
  const ProbeResult& result = probed.result;
  std::string text =
      result.unit.wiring == Wiring::kGraph
          ? concat("It behaves as the built-in unit ", join(builtins_alike(result), " or "),
                   ", whose blocks `mmalab show` gives.\nNo other design was searched for.\n")
          : findings_text(probed);
  text += depth_text(result) + ".\n";
  if (const auto names = builtins_alike(result); !names.empty()) {
    text += concat("Built-in units that also give the ", with_commas(result.evidence.size()),
                   " results that were fitted: ", join(names), ".\n");
  }
  if (!probed.is_live) {
    return concat(text, "A design fits all ", count_text(result.vectors, "vector"), ".\n");
  }
  return concat(text, "A design fits: it gives the device's bits on ", with_commas(result.checked),
                " fresh vectors (", with_commas(result.vectors), " asked in all, in ",
                result.batches, " runs).\n");
}

std::string failure_text(const ProbedUnit& probed) {
  const ProbeResult& result = probed.result;
  const RowFormats formats = row_formats(result.unit);
  std::string text = concat("The nearest miss, which is not a model of this unit:\n  ",
                            knobs_line(result.unit), "\n\nIts smallest counter-examples:\n");
  for (const Observation& seen : result.counter_examples) {
    text += concat("\n  ", seen.source, ": ", terms_text(formats, seen.dot),
                   "\n    d = ", observed_text(formats.d, seen.d), "; the nearest miss gives ",
                   result_text(formats.d, computed_by(result.unit, seen.dot)), "\n    ",
                   observed_line(result.unit, seen), "\n");
  }
  return concat(text, "\nNo design was found that fits: the nearest gets ",
                with_commas(result.wrong), " of ", with_commas(result.compared), " vectors wrong.",
                probed.doubt.empty() ? " A higher --effort searches longer." : "\n" + probed.doubt,
                "\n");
}

}  // namespace

std::string probe_text(const ProbedUnit& probed) {
  return concat("Unit: ", formats_text(row_formats(probed.result.unit)),
                probed.is_live ? "" : ", from " + probed.place, "\n\n",
                probed.result.fits ? fit_text(probed) : failure_text(probed));
}

std::string probe_json(std::span<const ProbedUnit> all) {
  Json units = Json::array();
  for (const ProbedUnit& probed : all) {
    const ProbeResult& result = probed.result;
    Json entry{{"formats", formats_text(row_formats(result.unit))},
               {"fits", result.fits},
               {"vectors", result.vectors},
               {"largest_k", result.largest_depth}};
    if (!probed.is_live) entry["place"] = probed.place;
    if (probed.is_live) entry["runs"] = result.batches;
    if (result.fits) {
      entry["builtin_units"] = builtins_alike(result);
      if (probed.is_live) entry["checked"] = result.checked;
      for (const KnobFinding& finding : result.findings) {
        Json decided = Json::array();
        for (const Ruling& ruling : rulings_of(finding)) {
          Json values = Json::array();
          for (const Rival* rival : ruling.rivals) values.push_back(rival->value);
          decided.push_back({{"source", ruling.seen.source},
                             {"row", observed_line(result.unit, ruling.seen)},
                             {"rules_out", values}});
        }
        entry["knobs"][finding.knob] = {
            {"value", finding.value}, {"alike", finding.alike}, {"decided_by", decided}};
      }
    } else {
      if (!probed.doubt.empty()) entry["doubt"] = probed.doubt;
      entry["nearest_miss"] = knobs_line(result.unit);
      for (const Observation& seen : result.counter_examples) {
        entry["counter_examples"].push_back(observed_line(result.unit, seen));
      }
    }
    units.push_back(entry);
  }
  const bool fits = std::ranges::all_of(all, [](const auto& probed) { return probed.result.fits; });
  return json_text(Json{{"fits", fits}, {"units", units}});
}

std::string found_design_text(std::span<const ProbedUnit> all) {
  std::string text = "# Found by `mmalab probe`.\n";
  std::string units;
  for (const ProbedUnit& probed : all) {
    // The file's head, each of its own formats, and its unit are paragraphs.
    const std::string whole = design_text(probed.result.unit, "found");
    const std::size_t graph = std::min(whole.find("\n[unit.graph]"), whole.size());
    const std::string own = whole.substr(0, graph);
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = own.find("\n\n", start);
      const std::string paragraph =
          own.substr(start, end == std::string::npos ? end : end + 1 - start);
      if (end == std::string::npos) {
        units += paragraph;
      } else if (text.find(paragraph) == std::string::npos) {
        text += paragraph;
      }
    }
    if (all.size() > 1 && !probed.instr.empty()) {
      units += concat("instr = ", json_text(probed.instr));
    }
    units += concat("source = \"fitted by mmalab probe to ",
                    count_text(probed.result.vectors, "vector"), "\"\n");
    std::string open;
    for (const KnobFinding& finding : probed.result.findings) {
      if (finding.alike.empty()) continue;
      const std::string note = concat(finding.knob, ": could also be ", join(finding.alike, "; "));
      open += concat("  ", Json(note).dump(), ",\n");
    }
    units += concat("unconfirmed = [\n", open, "  \"", depth_text(probed.result), "\",\n]\n",
                    whole.substr(graph));
  }
  return text + units;
}

std::string evidence_vectors(const ProbedUnit& probed) {
  const ProbeResult& result = probed.result;
  SetHeader header = header_for(row_formats(result.unit));
  header.instr = probed.instr;
  header.saturate = result.fits && result.unit.saturate;
  std::string text = header_line(header);
  for (const Observation& seen : result.counter_examples) {
    text += observed_line(result.unit, seen) + "\n";
  }
  if (!result.fits) return text;
  for (const KnobFinding& finding : result.findings) {
    for (const Ruling& ruling : rulings_of(finding)) {
      text += concat("# ", finding.knob, " = ", finding.value, "; ", rivals_text(ruling), "\n",
                     observed_line(result.unit, ruling.seen), "\n");
    }
  }
  return text;
}

}  // namespace mmalab
