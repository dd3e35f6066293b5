#include "cli/commands.h"
#include "cli/unit_options.h"
#include "support/output_file.h"
#include "vectors/files/vec_file.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

constexpr int kDeepestStimulus = 1'000'000;

struct GenOptions {
  UnitOptions unit;
  std::uint64_t count = 1000;
  std::uint64_t seed = 1;
  std::string kind = "mix";
  std::string depth = "mixed";
  std::string output = "-";
};

std::optional<int> parse_depth(const std::string& text) {
  if (text == "mixed") return std::nullopt;
  const auto depth = parse_integer(text);
  if (!depth || *depth < 1 || *depth > kDeepestStimulus) {
    throw Error("--depth: ", quoted_text(text), " is not an integer from 1 to ", kDeepestStimulus,
                ", or mixed");
  }
  return static_cast<int>(*depth);
}

int run_gen(const GenOptions& options) {
  if (options.count == 0) throw Error("--count must be at least 1");
  const StimulusOptions stimulus{options.seed, value_in(kStimulusKindNames, options.kind),
                                 parse_depth(options.depth)};
  const Design design = options.unit.design();
  const NamedUnit named = options.unit.select(design);
  SetHeader header = header_for(named, design);
  header.arch = arch_seen_from(options.output, header.arch);
  header.notes = {{"kind", options.kind}, {"stimulus_seed", concat(options.seed)}};
  const RowFormats formats = row_formats(named.unit);

  OutputFile output(options.output);
  std::string text = header_line(header);
  for (std::uint64_t i = 0; i < options.count; ++i) {
    append_row(text, formats, stimulus_at(named.unit, stimulus, i));
    output.write(text);
    text.clear();
  }
  output.commit();
  return kExitSame;
}

}  // namespace

Action define_gen(Command& command) {
  auto options = std::make_shared<GenOptions>();
  options->unit.add_to(command);
  command.option("--count", options->count, "How many vectors").value_name("N");
  command.option("--seed", options->seed, "The same seed gives the same bytes").value_name("S");
  command.option("--kind", options->kind, "Ordinary data (random), or what the vectors aim at")
      .choices(names_in(kStimulusKindNames));
  command.option("--depth", options->depth, "K of every vector; mixed is mostly one block")
      .value_name("K");
  command.option("-o,--output", options->output, "Where the stimulus goes").value_name("FILE");
  command.example("mmalab gen --arch h100 --in bf16 --count 2000 --seed 1 | mmalab eval > h100.vec",
                  "A regression set with the model's results");
  command.example("mmalab gen --arch a100 --kind edge --depth 16 -o edge.vec",
                  "Terms at the end of the alignment window, 16 to a row");
  return [options] { return run_gen(*options); };
}

}  // namespace mmalab
