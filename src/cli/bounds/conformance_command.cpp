#include <list>
#include <set>

#include "cli/bounds/bound_report.h"
#include "cli/bounds/kit_vectors.h"
#include "cli/commands.h"
#include "cli/model/format_report.h"
#include "cli/unit_options.h"
#include "model/designs/design_file.h"
#include "model/engine/chain.h"
#include "model/netlist/netlist.h"
#include "support/output_file.h"
#include "vectors/explain/arithmetic_text.h"
#include "vectors/explain/describe.h"
#include "vectors/files/vec_file.h"
#include "vectors/values/read_value.h"

namespace mmalab {
namespace {

constexpr int kKitFirstLine = 2;  // of a row, below the header
constexpr std::size_t kDeepestKit = 8192;

struct ConformanceOptions {
  UnitOptions unit;
  std::string folder;
  std::uint64_t depth = 0;
  bool zero_c = false;
  std::string tolerance;
  std::uint64_t search = 100'000;
};

// Each term may lose the result's least normal value, as in a study's requirement. The unit's own
// figure would fail devices that only underflow in another way.
Real usual_absolute(const BoundQuestion& domain) {
  const Format& acc = domain.unit.acc;
  if (acc.is_integer()) return {};
  return Real::of(domain.depth + 1, acc.min_exponent());
}

// "bound", RELATIVE or RELATIVE,ABSOLUTE.
Tolerance read_tolerance(const std::string& text, const BoundQuestion& domain) {
  const ErrorBound bound = derive_bound(domain);
  Tolerance own = tolerance_of(bound);
  if (lower_case(trim(text)) == "bound") return own;
  const std::vector<std::string> words = list_words(text);
  if (words.empty() || words.size() > 2) throw Error("give bound, RELATIVE or RELATIVE,ABSOLUTE");
  const auto number = [](const std::string& word) {
    constexpr int kFarthest = 100'000;  // sums with it are exact, so their length must be limited
    const Real value = read_number(word);
    if (!value.is_finite() || value < Real() ||
        (!value.is_zero() && std::abs(value.leading_exponent()) > kFarthest)) {
      throw Error(quoted_text(word), " is not 0 or a positive number of a usable size");
    }
    return value;
  };
  Tolerance tolerance{number(words[0]),
                      words.size() > 1 ? number(words[1]) : usual_absolute(domain),
                      own.safe_exponent};
  if (!tolerance.admits(bound)) {
    throw Error("the design itself is not sure to meet it: at K = ", domain.depth, " its bound is ",
                own.relative.text_above(4), " relative and ", own.absolute.text_above(4),
                " absolute");
  }
  return tolerance;
}

std::string kit_paragraph(const std::string& words) {
  return "\n" + wrapped_text("", words, 0);
}

std::string kit_listing(const std::string& lines) {
  return concat("\n```\n", lines, "```\n");
}

std::string criterion_text(const KitRequest& request) {
  const auto& tolerance = request.tolerance;
  const std::string domain =
      concat("The rows have at most ", count_text(request.domain.depth, "product"),
             request.domain.has_c ? "." : ", and c = +0.");
  if (!tolerance) {
    return concat(
        "A device passes if it gives every row's d, bit for bit. ", domain,
        expand(request.domain.unit).random_inputs > 0
            ? " The design rounds stochastically, so only RTL can pass, which `replay` gives "
              "the same random numbers. Other devices need a kit made with `--tolerance`."
            : "");
  }
  const auto exactly = [](const Real& number) {
    return number.text().starts_with('~') ? number.hex_float() : number.text();
  };
  return concat(
      "A device passes if each d lies in its row's interval, written `LOW..HIGH` with both ends "
      "included. That holds just the values with |d - exact| <= ",
      exactly(tolerance->relative), " S + ", exactly(tolerance->absolute),
      ", where S = |c| + sum |a b|. ", domain, " Their operands are finite",
      tolerance->safe_exponent ? concat(", and S <= 2^", *tolerance->safe_exponent) : "",
      ". The design below is one way to pass.");
}

std::string format_listings(const Unit& unit) {
  std::string text;
  std::vector<Format> formats{unit.a, unit.b, unit.c_format(), unit.acc};
  if (unit.scale) formats.push_back(unit.scale->format);
  for (auto format = formats.begin(); format != formats.end(); ++format) {
    if (std::find(formats.begin(), format, *format) != format) continue;
    // That line is about `convert`; a rounder has its own rule.
    std::string properties = format_properties_text(*format);
    if (const std::size_t at = properties.find("  overflow gives"); at != std::string::npos)
      properties.erase(at, properties.find('\n', at) + 1 - at);
    text += kit_listing(properties);
  }
  return text;
}

std::string changes_table(const KitVectors& kit) {
  std::string text = "\n| Change | Verdict | Rows | The first is on line |\n|---|---|--:|--:|\n";
  for (const KitChange& change : kit.changes) {
    const bool is_caught = !change.caught_by.empty();
    text += concat("| `", change.name, "` | ",
                   is_caught            ? "caught"
                   : change.is_admitted ? "within the tolerance"
                                        : "no effect found",
                   " | ", change.caught_by.size(), " | ",
                   is_caught ? concat(change.caught_by.front() + kKitFirstLine) : "", " |\n");
  }
  return text;
}

std::string changes_summary(const KitRequest& request, const KitVectors& kit) {
  const auto unseen = std::ranges::count_if(kit.changes, [](const KitChange& change) {
    return change.caught_by.empty() && !change.is_admitted;
  });
  const auto admitted = std::ranges::count(kit.changes, true, &KitChange::is_admitted);
  return concat(count_text(kit.rows.size(), "vector"), " catch ",
                std::ssize(kit.changes) - unseen - admitted, " of ", kit.changes.size(),
                " changes.", admitted > 0 ? concat(" The tolerance allows ", admitted, ".") : "",
                unseen > 0
                    ? concat(" For the other ", unseen, ", a search of ",
                             count_text(request.search, "hard vector"), " found nothing to catch.")
                    : "");
}

std::string kit_page(const std::string& title, const KitRequest& request, const KitVectors& kit,
                     const std::string& bounds) {
  const Unit& unit = request.domain.unit;
  // A module takes its d back as c.
  const bool suits_rtl = unit.c_format() == unit.acc || request.domain.depth <= block_depth(unit);
  return concat(
      "# Conformance kit: ", title, "\n",
      kit_paragraph(
          concat("This kit tests conformance to the design in `design.toml`. It makes no claim of "
                 "conformance to IEEE P3109 or any other standard. mmalab ",
                 program_version(),
                 " computed its results from a model; none was captured from hardware.")),
      "\n## Running it\n", kit_paragraph(criterion_text(request)),
      kit_paragraph(concat(
          "`vectors.vec` has a header, and then a row `a | b | c | d",
          unit.scale ? " | scales of a | scales of b" : "",
          "` on each line, as bit patterns in hex. A label follows the `#`. Write the same rows "
          "with your device's d to `device.vec`",
          suits_rtl ? ", or give your own RTL:" : ":")),
      kit_listing(concat("mmalab replay vectors.vec --results device.vec\n",
                         suits_rtl ? "mmalab replay vectors.vec --rtl my_unit.sv\n" : "")),
      "\n## Arithmetic\n\n", arithmetic_text(unit), "\n## Formats\n", format_listings(unit),
      "\n## Error bounds\n", bounds, "\n## What the vectors catch\n",
      kit_paragraph(concat(
          "Each change moves one setting of `design.toml` to a neighbouring value, or gives a "
          "width that has no limit the most bits that were found to be too few. ",
          changes_summary(request, kit),
          " A search that finds nothing is no proof, and a device that passes may still differ in "
          "ways that are not listed.")),
      changes_table(kit));
}

std::string kit_vectors_text(const KitRequest& request, const KitVectors& kit) {
  const RowFormats formats = row_formats(request.domain.unit);
  SetHeader header = header_for(formats);
  header.version = request.tolerance ? 2 : 1;
  header.arch = "design.toml";
  header.origin = "model";
  std::string text = header_line(header);
  for (const KitRow& each : kit.rows)
    text += concat(row_text(formats, each.row), "  # ", each.label, "\n");
  return text;
}

// A folder of the user's may have a README.md of its own.
void require_kit_folder(const std::filesystem::path& folder) {
  require_writable_folder(folder);
  for (const char* name : {"README.md", "design.toml", "vectors.vec"}) {
    if (exists(folder / name) && !exists(folder / "kit.json"))
      throw Error(folder.string(), " is no kit, and its ", name,
                  " would be lost; choose another folder");
  }
}

int run_conformance(const ConformanceOptions& options) {
  const Unit unit = options.unit.select().unit;
  // The name of a GPU would mislead once a knob has changed.
  const std::string title =
      concat(operands_text(unit), " -> ", unit.acc.name, ", ", datapath_summary(unit));
  // Room for an instruction or a block twice as long, and for one more after it.
  const std::size_t usual = 3 * static_cast<std::size_t>(std::max(unit.n_fma, unit.k.value_or(0)));
  KitRequest request{
      .domain = {.unit = unit,
                 .depth = options.depth == 0 ? std::min(usual, kDeepestKit) : options.depth,
                 .has_c = !options.zero_c},
      .search = options.search};
  const BoundQuestion& domain = request.domain;
  if (!options.tolerance.empty()) {
    request.tolerance =
        at_place({"--tolerance"}, [&] { return read_tolerance(options.tolerance, domain); });
  }
  const std::filesystem::path folder = options.folder;
  require_kit_folder(folder);

  std::string bounds;
  Json summary{{"unit", title},
               {"k", domain.depth},
               {"zero_c", options.zero_c},
               {"bounds", Json::array()},
               {"changes", Json::array()}};
  try {
    for (const std::size_t depth :
         std::set{std::min(block_depth(unit), domain.depth), domain.depth}) {
      BoundQuestion question = domain;
      question.depth = depth;
      const BoundReports reports = bound_reports(question, "--arch design.toml");
      bounds += concat("\nFor K = ", depth, options.zero_c ? " and c = 0" : "", ":\n",
                       kit_listing(bounds_text(reports, false)));
      summary["bounds"].push_back(bounds_json(title, question, reports));
    }
  } catch (const Error& error) {
    print_note(error.what());
    bounds += kit_paragraph(concat("The design has ", error.what(), "."));
  }

  const KitVectors kit = choose_kit_vectors(request);
  for (const KitChange& change : kit.changes) {
    Json lines = Json::array();
    for (const std::size_t row : change.caught_by) lines.push_back(row + kKitFirstLine);
    summary["changes"].push_back(
        {{"change", change.name}, {"lines", lines}, {"within_tolerance", change.is_admitted}});
  }

  // No file of an earlier kit is replaced until all are written.
  std::list<OutputFile> files;
  files.emplace_back(folder / "kit.json").write(json_text(summary));
  files.emplace_back(folder / "design.toml").write(design_text(unit, "kit"));
  files.emplace_back(folder / "vectors.vec").write(kit_vectors_text(request, kit));
  files.emplace_back(folder / "README.md").write(kit_page(title, request, kit, bounds));
  for (OutputFile& file : files) file.commit();
  print_out(concat(title, "\n", changes_summary(request, kit), "\nThe kit begins at ",
                   (folder / "README.md").string(), "\n"));
  return kExitSame;
}

}  // namespace

Action define_conformance(Command& command) {
  auto options = std::make_shared<ConformanceOptions>();
  options->unit.add_to(command);
  command.option("-o,--output", options->folder, "Where the kit goes").value_name("DIR").required();
  command.option("--k", options->depth, "The most products in a row [three blocks]")
      .between(1, kDeepestKit);
  command.flag("--zero-c", options->zero_c, "Only rows with c = +0");
  command
      .option("--tolerance", options->tolerance,
              "Accept every d within the unit's own bound, or within RELATIVE * S + ABSOLUTE")
      .value_name("bound|RELATIVE[,ABSOLUTE]");
  command.option("--search", options->search, "Hard vectors to try on a change that is not caught")
      .between(1, 1'000'000'000);
  command.example("mmalab conformance --arch mine.toml -o kit", "A kit for exactly these bits");
  command.example("mmalab conformance --arch mine.toml --k 32 --zero-c --tolerance 2^-12 -o kit",
                  "One for a dot product of up to 32 terms that may err");
  return [options] { return run_conformance(*options); };
}

}  // namespace mmalab
