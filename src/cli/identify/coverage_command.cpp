#include "cli/commands.h"
#include "cli/console.h"
#include "cli/json_output.h"
#include "cli/unit_options.h"
#include "fast/fast.h"
#include "identify/diff/difference.h"
#include "model/netlist/changes.h"
#include "vectors/files/set_walker.h"
#include "vectors/files/vector_files.h"
#include "vectors/replay/batches.h"

namespace mmalab {
namespace {

struct CoverageOptions {
  std::vector<std::string> paths;
  UnitOptions unit;
  std::uint64_t search = 100'000;
  bool json = false;
};

struct ChangeCoverage {
  KnobChange change;
  std::unique_ptr<Engine> engine;
  std::uint64_t caught_by = 0;
  bool is_missed = false;  // these vectors do not catch it, and some other vector does

  std::string verdict() const {
    return caught_by > 0 ? "caught" : is_missed ? "missed" : "no effect found";
  }
};

// Of all the sets that run on one unit.
struct UnitCoverage {
  NamedUnit named;
  std::uint64_t vectors = 0;
  std::vector<ChangeCoverage> changes;
};

UnitCoverage& coverage_for(std::vector<UnitCoverage>& all, const NamedUnit& named) {
  for (UnitCoverage& known : all) {
    if (known.named.label() == named.label() && known.named.unit == named.unit) return known;
  }
  UnitCoverage& coverage = all.emplace_back(UnitCoverage{named});
  for (const KnobChange& change : one_knob_changes(named.unit)) {
    coverage.changes.push_back({change, make_fast_engine(change.unit)});
  }
  return coverage;
}

void count_catches(VectorSource& source, const SetHeader& header, UnitCoverage& coverage) {
  constexpr std::size_t kProductsPerBatch = 1 << 16;
  const Unit& unit = coverage.named.unit;
  std::vector<Dot> dots;
  std::vector<Expected> expected;
  std::size_t products = 0;
  const auto run_batch = [&] {
    for (ChangeCoverage& change : coverage.changes) {
      const std::vector<Code> d = results_of(*change.engine, dots);
      for (std::size_t i = 0; i < d.size(); ++i) {
        change.caught_by += expected[i].is_met_by(unit.acc, d[i]) ? 0 : 1;
      }
    }
    coverage.vectors += dots.size();
    dots.clear();
    expected.clear();
    products = 0;
  };
  evaluate_set(source, row_formats(unit), *make_fast_engine(unit), [&](const Row& row, Code d) {
    const bool is_stimulus = row.d.match == Expected::Match::kAbsent;
    if (!is_stimulus && !row.d.is_met_by(unit.acc, d)) {
      throw Error(header.place.file, ":", row.line, ": ", coverage.named.label(),
                  " does not give this d even unchanged; see `mmalab replay`");
    }
    dots.push_back(row.dot);
    expected.push_back(is_stimulus ? Expected{Expected::Match::kCode, d} : row.d);
    products += row.dot.a.size();
    if (products >= kProductsPerBatch) run_batch();
  });
  run_batch();
}

std::vector<UnitCoverage> measure_coverage(const CoverageOptions& options, SetWalker& walker) {
  SetResolver resolver(options.unit.request());
  std::vector<UnitCoverage> all;
  for (const std::string& file : find_vector_files(options.paths)) {
    walker.walk(file, [&](const SetHeader& header, VectorSource& source) {
      if (resolver.wants(header))
        count_catches(source, header, coverage_for(all, resolver.unit_for(header)));
    });
  }
  std::erase_if(all, [](const UnitCoverage& coverage) { return coverage.vectors == 0; });
  if (all.empty()) require_no_faults(walker.faults);
  if (all.empty()) throw Error("no vector was found with the formats asked for");
  ProgressLine progress;
  for (UnitCoverage& coverage : all) {
    for (ChangeCoverage& change : coverage.changes) {
      if (change.caught_by > 0) continue;
      progress.update(concat(coverage.named.label(), ": ", change.change.group));
      change.is_missed =
          find_difference(coverage.named.unit, change.change.unit, {.count = options.search})
              .has_value();
    }
  }
  return all;
}

std::string coverage_json(const std::vector<UnitCoverage>& all, std::uint64_t missed) {
  Json units = Json::array();
  for (const UnitCoverage& coverage : all) {
    Json changes = Json::array();
    for (const ChangeCoverage& change : coverage.changes) {
      changes.push_back({{"change", change.change.group},
                         {"knob", change.change.setting.knob},
                         {"value", change.change.setting.value},
                         {"caught_by", change.caught_by},
                         {"verdict", change.verdict()}});
    }
    units.push_back(
        {{"unit", coverage.named.label()}, {"vectors", coverage.vectors}, {"changes", changes}});
  }
  return json_text(Json{{"missed", missed}, {"units", units}});
}

std::string coverage_text(const UnitCoverage& coverage) {
  std::vector<std::vector<std::string>> rows{{"change", "setting", "vectors", ""}};
  for (const ChangeCoverage& change : coverage.changes) {
    const Setting& setting = change.change.setting;
    rows.push_back(
        {change.change.group, setting.text(), with_commas(change.caught_by), change.verdict()});
  }
  return concat(coverage.named.label(), ", ", with_commas(coverage.vectors), " vectors\n",
                columns_text({}, rows, "llrl", 0), "\n");
}

int run_coverage(const CoverageOptions& options) {
  SetWalker walker;
  const std::vector<UnitCoverage> all = measure_coverage(options, walker);
  std::string text;
  std::uint64_t caught = 0;
  std::uint64_t missed = 0;
  std::uint64_t changes = 0;
  for (const UnitCoverage& coverage : all) {
    text += coverage_text(coverage);
    for (const ChangeCoverage& change : coverage.changes) {
      ++changes;
      caught += change.caught_by > 0 ? 1 : 0;
      missed += change.is_missed ? 1 : 0;
    }
  }
  text += concat(caught, " changes caught and ", missed, " missed; ", changes - caught - missed,
                 " had no effect on ", with_commas(options.search), " hard vectors either.\n");
  print_out(options.json ? coverage_json(all, missed) : text);
  flush_out();
  require_no_faults(walker.faults);
  return missed == 0 ? kExitSame : kExitDifferent;
}

}  // namespace

Action define_coverage(Command& command) {
  auto options = std::make_shared<CoverageOptions>();
  command
      .option("PATH", options->paths,
              "Vectors or stimulus: files, folders, or - for standard input")
      .required();
  options->unit.add_to(command);
  command.option("--search", options->search, "Hard vectors to try on a change that is not caught")
      .between(1, 1'000'000'000);
  command.flag("--json", options->json, "Print one JSON object");
  command.example("mmalab coverage captures", "Which wrong models would pass these captures too?");
  command.example("mmalab gen --arch h100 --count 2000 | mmalab coverage -",
                  "The same for generated stimulus");
  return [options] { return run_coverage(*options); };
}

}  // namespace mmalab
