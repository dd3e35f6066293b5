#include "cli/commands.h"
#include "cli/console.h"
#include "cli/dot_text.h"
#include "cli/identify/probe_report.h"
#include "cli/rtl/rtl_options.h"
#include "cli/unit_options.h"
#include "identify/diff/difference.h"
#include "model/designs/catalog.h"
#include "support/input_guard.h"
#include "support/output_file.h"
#include "vectors/files/set_walker.h"
#include "vectors/files/vector_files.h"

namespace mmalab {
namespace {

// Captures are held in memory, at 16 bytes a product.
constexpr std::uint64_t kMostCapturedProducts = 50'000'000;

struct ProbeArguments {
  std::string device;
  OwnModuleOptions own;
  std::vector<std::string> captures;
  std::vector<std::string> more_captures;
  UnitOptions unit;  // only its formats
  std::string c;
  std::string format_file;
  std::string output;
  std::string vectors;
  int timeout = 60;
  bool json = false;
  ProbeOptions search;
};

// The rows of the sets whose headers claim the same unit.
struct CaptureGroup {
  SetHeader header;
  Givens givens;
  Observations rows;
};

// Of the unit that runs the module, only the formats and N count: they give the ports.
ProbedUnit probe_module(const rtl::UserModule& module, const RowFormats& formats,
                        const ProbeOptions& search) {
  Unit ports = plain_unit({formats});
  const int width = rtl::width_of_a_port(module);
  ports.n_fma = width / formats.a.bits();
  if (width % formats.a.bits() != 0 || ports.n_fma > kMostLanes) {
    throw Error(module.top, "'s a_i has ", width, " bits, which is not 1 to ", kMostLanes,
                " lanes of ", formats.a.name);
  }
  const rtl::Implementation implementation{.user = module};
  const auto engine = rtl::make_rtl_engine(ports, implementation);
  const Device device = [&](std::span<const Dot> dots) { return results_of(*engine, dots); };
  return {probe_device(device, formats, search), true};
}

ProbedUnit probe_live(const ProbeArguments& arguments, const std::vector<Format>& own_formats,
                      ProbeOptions search) {
  const UnitQuery query = arguments.unit.request().query;
  if (query.a.empty() || query.acc.empty()) {
    throw Error("give --in and --acc: the formats that the device takes");
  }
  const RowFormats formats = row_formats({.a = query.a,
                                          .b = query.b,
                                          .acc = query.acc,
                                          .c = arguments.c,
                                          .scale = query.scale == "none" ? "" : query.scale},
                                         own_formats);
  if (const auto module = arguments.own.module()) return probe_module(*module, formats, search);
  std::size_t most_digits = 0;
  const Device device = command_device(arguments.device, formats,
                                       std::chrono::seconds(arguments.timeout), most_digits);
  const std::size_t full_digits = to_hex(0, formats.d.bits()).size();
  search.doubts_device = [&] { return most_digits < full_digits; };
  ProbedUnit probed{probe_device(device, formats, search), true};
  if (!probed.result.fits && search.doubts_device()) {
    probed.doubt = concat("No d from the device had more than ", most_digits, " of the ",
                          full_digits, " hex digits of ", formats.d.name,
                          ": its output may be cut short, or be in a narrower format than --acc.");
  }
  return probed;
}

bool claim_same_unit(const SetHeader& x, const SetHeader& y) {
  const auto is_same = [](const Setting& s, const Setting& t) {
    return s.knob == t.knob && s.value == t.value;
  };
  return x.arch == y.arch && x.instr == y.instr && x.k == y.k && x.saturate == y.saturate &&
         std::ranges::is_permutation(x.settings, y.settings, is_same);
}

std::vector<CaptureGroup> read_captures(const ProbeArguments& arguments,
                                        const std::vector<Format>& own_formats, SetWalker& walker) {
  std::vector<std::string> paths = arguments.captures;
  paths.insert(paths.end(), arguments.more_captures.begin(), arguments.more_captures.end());
  SetResolver filter(arguments.unit.request());
  std::vector<CaptureGroup> groups;
  std::uint64_t products = 0;
  for (const std::string& file : find_vector_files(paths)) {
    walker.walk(file, [&](const SetHeader& header, VectorSource& source) {
      if (!filter.wants(header)) return;
      const Givens givens{at_place(header.place, [&] { return row_formats(header, own_formats); }),
                          header.k};
      auto group = std::ranges::find_if(groups, [&](const CaptureGroup& other) {
        return other.givens.formats == givens.formats && claim_same_unit(other.header, header);
      });
      if (group == groups.end()) group = groups.insert(group, {header, givens});
      for (Row row; source.next_row(givens.formats, row);) {
        const std::string place = Place{header.place.file, row.line}.text();
        if (row.d.match == Expected::Match::kAbsent) throw Error(place, ": the row has no d");
        products += row.dot.a.size();
        if (products > kMostCapturedProducts) {
          walker.keeps_going = false;
          throw Error(place, ": the files have more than the limit of ",
                      with_commas(kMostCapturedProducts), " products");
        }
        group->rows.add({row.dot, row.d, place});
      }
    });
  }
  std::erase_if(groups, [](const CaptureGroup& group) { return group.rows.empty(); });
  if (groups.empty()) require_no_faults(walker.faults);
  if (groups.empty()) throw Error("no vector was found with the formats asked for");
  return groups;
}

// A design file tells its units apart by their instruction and formats alone.
void require_one_design(const std::vector<CaptureGroup>& groups) {
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    for (auto earlier = groups.begin(); earlier != group; ++earlier) {
      if (earlier->givens.formats != group->givens.formats ||
          earlier->header.instr != group->header.instr) {
        continue;
      }
      throw Error(earlier->header.place.text(), " and ", group->header.place.text(),
                  " are different units for ", formats_text(group->givens.formats),
                  ", so one design cannot hold both; give fewer files, or leave out -o");
    }
  }
}

// Each file that is a word of the shell command. What else the command reads cannot be known.
void note_command_inputs(const std::string& command) {
  for (std::size_t start = 0, end = 0; start < command.size(); start = end + 1) {
    end = std::min(command.find_first_of(" \t\n'\"=;&|<>()", start), command.size());
    if (const std::string word = command.substr(start, end - start); word != "-") note_input(word);
  }
}

int run_probe(const ProbeArguments& arguments) {
  if (arguments.device.empty() && !arguments.own.given() && arguments.captures.empty()) {
    throw Error("give --device 'COMMAND' or --from FILE..., or --rtl FILE");
  }
  const auto resolved = [](const std::string& path) {
    std::error_code problem;
    const auto full = std::filesystem::weakly_canonical(std::filesystem::absolute(path), problem);
    return problem ? path : full.string();
  };
  if (!arguments.output.empty() && !arguments.vectors.empty() &&
      resolved(arguments.output) == resolved(arguments.vectors)) {
    throw Error("-o and --vectors name the same file");
  }
  if (arguments.output == "-" || arguments.vectors == "-") {
    throw Error("the report takes standard output; give -o and --vectors a file");
  }
  const std::vector<Format> own_formats = arguments.format_file.empty()
                                              ? std::vector<Format>{}
                                              : load_design(arguments.format_file).formats;
  note_command_inputs(arguments.device);
  std::optional<OutputFile> design_file;
  std::optional<OutputFile> vector_file;
  if (!arguments.output.empty()) design_file.emplace(arguments.output);
  if (!arguments.vectors.empty()) vector_file.emplace(arguments.vectors);

  ProgressLine progress;
  ProbeOptions search = arguments.search;
  search.on_progress = [&](const std::string& text) { progress.update(text); };
  std::vector<ProbedUnit> all;
  SetWalker walker;
  if (arguments.captures.empty()) {
    all.push_back(probe_live(arguments, own_formats, search));
  } else {
    std::vector<CaptureGroup> groups = read_captures(arguments, own_formats, walker);
    if (design_file) require_one_design(groups);
    for (CaptureGroup& group : groups) {
      const Place& place = group.header.place;
      all.push_back(
          {at_place(place,
                    [&] { return probe_captures(group.givens, std::move(group.rows), search); }),
           false, place.text(), group.header.instr});
    }
  }
  progress.clear();

  std::vector<std::string> reports;
  for (const ProbedUnit& probed : all) {
    if (!arguments.json) reports.push_back(probe_text(probed));
    if (vector_file) vector_file->write(evidence_vectors(probed));
  }
  print_out(arguments.json ? probe_json(all) : join(reports, "\n"));
  flush_out();
  require_no_faults(walker.faults);  // no file is written from a part of the evidence
  if (vector_file) vector_file->commit();
  if (!std::ranges::all_of(all, [](const ProbedUnit& probed) { return probed.result.fits; })) {
    if (design_file) print_note(arguments.output + " was not written");
    return kExitDifferent;
  }
  if (design_file) {
    design_file->write(found_design_text(all));
    design_file->commit();
  }
  return kExitSame;
}

}  // namespace

Action define_probe(Command& command) {
  auto arguments = std::make_shared<ProbeArguments>();
  const Option device =
      command.option("--device", arguments->device, "A shell command that fills in d, like `eval`")
          .value_name("COMMAND");
  const Option from =
      command.option("--from", arguments->captures, "Vectors with d, in place of a device")
          .value_name("FILE...")
          .excludes(device);
  arguments->own.add_to(command, "Your own module as the device").excludes(device).excludes(from);
  command.option("FILE", arguments->more_captures, "More files or folders for --from").needs(from);
  command.option("--in", arguments->unit.inputs, "The format of a and b, or one for each")
      .value_name("FMT[,FMT]");
  command.option("--acc", arguments->unit.acc, "The accumulator's format").value_name("FMT");
  command.option("--c", arguments->c, "The format of c, if it is not the accumulator's")
      .value_name("FMT")
      .needs(device);
  command.option("--scale", arguments->unit.scale, "Block scales, such as ue8m0/32")
      .value_name("FMT/LANES");
  command.option("--formats", arguments->format_file, "A design file that defines your own formats")
      .value_name("FILE");
  command.option("-o,--output", arguments->output, "Write the design here, if one fits")
      .value_name("FILE");
  command.option("--vectors", arguments->vectors, "Write the deciding vectors or counter-examples")
      .value_name("FILE");
  command.option("--check", arguments->search.check, "Fresh vectors that a fit must get right")
      .between(4000, 1'000'000'000)
      .excludes(from);
  command.option("--timeout", arguments->timeout, "Seconds that one run of the device may take")
      .between(1, 1'000'000)
      .needs(device);
  command.option("--effort", arguments->search.effort, "Search this many times as long")
      .between(1, 1000);
  command.option("--seed", arguments->search.seed, "Of the stimulus and the search");
  command.flag("--json", arguments->json, "Print one JSON object");
  command.example(
      "mmalab probe --device 'mmalab eval --arch h100' --in bf16 --acc fp32 -o found.toml",
      "Recover a design from its answers alone");
  command.example("mmalab probe --from captures/*.vec --in fp16 --acc fp32",
                  "What do these captures settle, and what do they leave open?");
  command.example("mmalab probe --rtl my_unit.sv --latency 3 --in fp16 --acc fp32",
                  "Which design did you build?");
  return [arguments] { return run_probe(*arguments); };
}

}  // namespace mmalab
