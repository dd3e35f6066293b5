#include "cli/commands.h"
#include "cli/console.h"
#include "cli/engine_options.h"
#include "cli/rtl/rtl_options.h"
#include "cli/unit_options.h"
#include "cli/vectors/replay_report.h"
#include "rtl/cosim/cosim.h"
#include "sc/engine.h"
#include "sc/waves/waves.h"
#include "support/output_file.h"
#include "vectors/files/set_walker.h"
#include "vectors/replay/recorded_results.h"

namespace mmalab {
namespace {

struct ReplayOptions {
  std::vector<std::string> paths;
  UnitOptions unit;
  std::string engine = "sc";
  RtlOptions rtl;
  std::string results;
  std::string waves;
  std::string wave_format = "vcd";
  int max_mismatches = 5;
  int max_waves = 16;
  bool shrink = false;
  bool json = false;
};

// Such as "1-h100-line3": a number, the file and the header's line, in characters safe in any tool.
std::string wave_name(const Place& set, std::size_t number) {
  const std::filesystem::path file(set.file);
  std::string name = concat(number, "-", file.stem().string().substr(0, 100));
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '-') c = '_';
  }
  return set.line == 0 ? name : concat(name, "-line", set.line);
}

// A set's first mismatches or, with --shrink, the groups' examples that came from it.
std::vector<Mismatch> mismatches_to_record(const ReplayResult& result, std::size_t set,
                                           const ReportContext& context) {
  if (!context.shrunk_all || context.causes.groups.empty())
    return result.sets[set].first_mismatches;
  std::vector<Mismatch> examples;
  for (const auto& [symptom, group] : context.causes.groups) {
    if (group.set == set) examples.push_back(group.example);
  }
  return examples;
}

// One pair of files for each set, until the cap is used up. Returns the save files.
std::vector<std::string> write_mismatch_waves(const ReplayResult& result,
                                              const ReportContext& context,
                                              const ReplayOptions& options,
                                              const rtl::Implementation& implementation) {
  std::vector<std::string> files;
  std::size_t room = options.max_waves;
  for (std::size_t index = 0; index < result.sets.size(); ++index) {
    const SetResult& set = result.sets[index];
    std::vector<sc::WaveVector> vectors;
    for (const Mismatch& mismatch : mismatches_to_record(result, index, context)) {
      if (vectors.size() == room || !set.unit) break;
      const Expected& d = mismatch.row.d;
      const Code expected = d.match == Expected::Match::kAnyNan
                                ? set.unit->unit.nan()
                                : d.nearest_to(set.unit->unit.acc, mismatch.computed);
      vectors.push_back({mismatch.row.dot, expected, mismatch.row.line});
    }
    if (vectors.empty() || !set.unit) continue;
    room -= vectors.size();
    const auto stem =
        std::filesystem::path(options.waves) / wave_name(set.header.place, files.size() + 1);
    const sc::WaveOptions how{value_in(sc::kWaveFormatNames, options.wave_format),
                              options.engine == "rtl" ? rtl::rtl_beside(implementation) : nullptr};
    files.push_back(sc::record_waves(stem, set.unit->unit, vectors, how).string());
  }
  return files;
}

int run_replay(const ReplayOptions& options) {
  const rtl::Implementation implementation = options.rtl.implementation();
  const auto make_engine = [&](const Unit& unit) -> std::unique_ptr<Engine> {
    if (options.engine != "rtl") return engine_named(options.engine)(unit);
    return rtl::make_rtl_engine(unit, implementation);
  };
  std::optional<RecordedResults> recorded;
  if (!options.results.empty()) recorded.emplace(options.results);
  const auto make_checked_engine = [&](const Unit& unit) -> std::unique_ptr<Engine> {
    if (recorded) return recorded->engine_for(unit);
    if (options.rtl.cosim) return rtl::make_cosim_engine(unit, implementation);
    return make_engine(unit);
  };
  DiagnosisOptions how{nullptr, recorded || options.rtl.has_own_sources(), options.shrink};
  if (!recorded) how.make_engine = make_engine;
  Diagnosis diagnosis(how);
  ProgressLine progress;
  const auto show_progress = [&](const std::string& file, std::uint64_t vectors) {
    progress.update(concat(with_commas(vectors), " vectors, in ",
                           std::filesystem::path(file).filename().string()));
  };
  const ReplayPlan plan{.paths = options.paths,
                        .request = options.unit.request(),
                        .make_engine = make_checked_engine,
                        .kept_mismatches = static_cast<std::size_t>(std::max(
                            options.max_mismatches, options.waves.empty() ? 0 : options.max_waves)),
                        .on_progress = show_progress,
                        .on_row =
                            [&](const ReplayResult& so_far, const Row& row, Code d) {
                              if (options.shrink)
                                show_progress(so_far.sets.back().header.place.file, so_far.vectors);
                              diagnosis.see(so_far, row, d);
                            },
                        // Recorded results would be out of step with the rows after a fault.
                        .keeps_going = !recorded};
  if (!options.waves.empty()) {
    sc::require_wave_tools(value_in(sc::kWaveFormatNames, options.wave_format));
    require_writable_folder(options.waves);
  }
  const ReplayResult result = replay(plan);
  progress.clear();
  if (recorded) recorded->require_end();

  ReportContext context{plan.request,
                        recorded ? "the device" : options.engine,
                        static_cast<std::size_t>(options.max_mismatches),
                        diagnosis.finish(result),
                        options.shrink,
                        how.engine_is_under_test};
  if (!options.waves.empty()) {
    context.wave_files = write_mismatch_waves(result, context, options, implementation);
  }
  print_out(options.json ? replay_json(result, context) : replay_text(result, context));
  flush_out();
  require_no_faults(result.faults);
  return result.mismatches == 0 ? kExitSame : kExitDifferent;
}

}  // namespace

Action define_replay(Command& command) {
  auto options = std::make_shared<ReplayOptions>();
  command
      .option("PATH", options->paths,
              ".vec files, folders, or the Khattak-Mikaitis tree; - is standard input")
      .required();
  options->unit.add_to(command);
  const Option engine = add_engine_option(command, options->engine);
  options->rtl.add_to(command);
  command.option("--max-mismatches", options->max_mismatches, "How many mismatches to show")
      .between(0, 100000);
  const Option shrink = command.flag("--shrink", options->shrink,
                                     "Reduce every mismatch before grouping, and record those");
  const Option waves =
      command.option("--waves", options->waves, "Write waveforms of the mismatches here")
          .value_name("DIR");
  command.option("--results", options->results, "Judge a device: the same rows, with its own d")
      .value_name("FILE")
      .excludes(engine)
      .excludes(shrink)
      .excludes(waves);
  command.option("--max-waves", options->max_waves, "How many mismatches get a waveform")
      .between(1, sc::kMostWaveVectors)
      .needs(waves);
  command
      .option("--wave-format", options->wave_format, "FST is smaller, and needs GTKWave's vcd2fst")
      .choices(names_in(sc::kWaveFormatNames))
      .needs(waves);
  command.flag("--json", options->json, "Print one JSON object");
  command.example("mmalab replay vectors", "Each set on the GPU that its header names");
  command.example("mmalab replay captures --in fp16 --acc fp32 --arch a100 --waves waves",
                  "How would an A100 differ on the fp16 sets? With waveforms");
  command.example("mmalab replay h100.vec --set extra_bits=1", "Do these vectors see a knob?");
  command.example("mmalab replay h100.vec --rtl my_unit.sv --latency 3", "Check your own RTL");
  command.example("mmalab replay h100.vec --rtl my_unit.sv --shrink --waves waves",
                  "From its failures to their causes");
  command.example("mmalab replay kit/vectors.vec --results device.vec", "Judge a device's results");
  return [options, engine] {
    if (options->results == "-" && std::ranges::count(options->paths, "-") > 0)
      throw Error("the vectors and --results cannot both come from standard input");
    if (options->rtl.any_given()) {
      if (!options->results.empty())
        throw Error("--results does not go with --cosim, --blocks or --rtl");
      if (engine.given() && options->engine != "rtl") {
        throw Error("--cosim, --blocks and --rtl do not go with --engine ", options->engine);
      }
      options->engine = "rtl";
    }
    return run_replay(*options);
  };
}

}  // namespace mmalab
