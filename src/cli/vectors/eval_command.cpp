#include "cli/commands.h"
#include "cli/engine_options.h"
#include "cli/rtl/rtl_options.h"
#include "cli/unit_options.h"
#include "support/line_reader.h"
#include "support/output_file.h"
#include "vectors/files/vec_file.h"
#include "vectors/files/vector_files.h"
#include "vectors/replay/batches.h"

namespace mmalab {
namespace {

struct EvalOptions {
  std::string input = "-";
  std::string output = "-";
  std::string engine = "ref";
  UnitOptions unit;
  OwnModuleOptions own;
};

// Returns the number of rows written.
std::uint64_t eval_set(VectorSource& source, const SetHeader& header, SetResolver& resolver,
                       const EvalOptions& options, const rtl::Implementation& implementation,
                       OutputFile& output) {
  NamedUnit named;
  try {
    named = resolver.unit_for(header);
  } catch (const NoSuchUnit& error) {
    // A filter that dropped a set would lose rows without a trace.
    throw Error(header.place.text(), ": ", error.what());
  }
  SetHeader result = header_for(named, resolver.design_for(header));
  result.arch = arch_seen_from(options.output, result.arch);
  result.origin = "model";
  // A capture's notes describe the device's results, which these are not.
  if (header.origin.empty() || header.origin == "model") result.notes = header.notes;
  std::erase_if(result.notes, [](const auto& note) { return note.first == "rtl"; });
  if (implementation.user) result.notes.emplace_back("rtl", implementation.user->top);
  std::string text = header_line(result);

  const RowFormats formats = row_formats(named.unit);
  std::uint64_t rows = 0;
  const std::unique_ptr<Engine> engine = implementation.user
                                             ? rtl::make_rtl_engine(named.unit, implementation)
                                             : engine_named(options.engine)(named.unit);
  evaluate_set(source, formats, *engine, [&](const Row& row, Code d) {
    append_row(text, formats, row.dot, d);
    output.write(text);
    text.clear();
    ++rows;
  });
  return rows;
}

int run_eval(const EvalOptions& options) {
  SetResolver resolver(options.unit.request());
  const rtl::Implementation implementation{.user = options.own.module()};
  OutputFile output(options.output);
  std::uint64_t rows = 0;
  for (const std::string& file : find_vector_files({options.input})) {
    const auto source = open_stimulus_file(file);
    while (const auto header = source->next_set()) {
      if (!resolver.wants(*header)) continue;
      rows += eval_set(*source, *header, resolver, options, implementation, output);
    }
  }
  if (rows == 0) {
    throw Error(input_name(options.input), ": no vectors to evaluate");
  }
  output.commit();
  return kExitSame;
}

}  // namespace

Action define_eval(Command& command) {
  auto options = std::make_shared<EvalOptions>();
  command.option("FILE", options->input, "Vectors or stimulus; - is standard input");
  options->unit.add_to(command);
  const Option engine = add_engine_option(command, options->engine);
  options->own.add_to(command, "Let your own module compute");
  command.option("-o,--output", options->output, "Where the vectors go").value_name("FILE");
  command.example("mmalab gen --arch h100 --count 1000 --seed 1 | mmalab eval > h100.vec",
                  "Expected results for new stimulus");
  command.example("mmalab eval h100.vec --arch a100 -o a100.vec", "The same rows on another GPU");
  command.example("mmalab eval h100.vec --rtl my_unit.sv -o mine.vec", "Your own RTL's results");
  return [options, engine] {
    if (options->own.given() && engine.given() && options->engine != "rtl") {
      throw Error("--rtl does not go with --engine ", options->engine);
    }
    return run_eval(*options);
  };
}

}  // namespace mmalab
