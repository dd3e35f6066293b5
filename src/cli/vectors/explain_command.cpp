#include <filesystem>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/unit_options.h"
#include "cli/vectors/file_row.h"
#include "cli/vectors/typed_operands.h"
#include "model/designs/catalog.h"
#include "vectors/explain/explain.h"

namespace mmalab {
namespace {

struct ExplainArguments {
  std::string place;
  std::vector<std::string> archs;
  UnitOptions unit;
  TypedOperands operands;
  std::string block;
  bool steps = false;
};

// One empty name if there is none, which leaves the choice to a file's header.
std::vector<std::string> listed_archs(const std::vector<std::string>& given) {
  std::vector<std::string> archs;
  for (const std::string& text : given) {
    std::error_code problem;
    if (is_design_path(text) && std::filesystem::exists(text, problem)) {
      archs.push_back(text);
      continue;
    }
    for (const std::string_view name : split(text, ',')) {
      if (trim(name).empty()) throw Error("--arch: a name is missing in ", quoted_text(text));
      if (name != "all") {
        archs.emplace_back(trim(name));
        continue;
      }
      for (const Design& design : builtin_gpus()) archs.push_back(design.name);
    }
  }
  if (archs.empty()) archs.emplace_back();
  return archs;
}

ExplainOptions block_choice(const std::string& text) {
  const ExplainOptions options{.block = parse_unsigned(text), .all_blocks = text == "all"};
  if (text.empty() || options.block || options.all_blocks) return options;
  throw Error("--block: ", quoted_text(text), " is neither a block's number nor all");
}

int run_explain(const ExplainArguments& arguments) {
  ExplainOptions options = block_choice(arguments.block);
  std::optional<FileRow> file;
  if (!arguments.place.empty()) file.emplace(arguments.place);
  std::vector<std::string> notes;

  const auto case_for = [&](const std::string& arch) -> ExplainCase {
    const UnitOptions unit = arguments.unit.for_design(arch);
    if (!file) {
      const NamedUnit named = unit.select();
      return {named, arguments.operands.read(named.unit, notes)};
    }
    SetResolver resolver(unit.request());
    if (!resolver.wants(file->header())) {
      throw Error(file->place().text(), ": the vector's formats are not those asked for");
    }
    const NamedUnit named = resolver.unit_for(file->header());
    const Row row = file->read(row_formats(named.unit));
    options.expected = row.d;
    return {named, row.dot};
  };
  const std::vector<std::string> archs = listed_archs(arguments.archs);
  std::vector<ExplainCase> cases;
  for (const std::string& arch : archs) {
    try {
      cases.push_back(case_for(arch));
      // Variants of one design need headings that tell them apart.
      if (archs.size() > 1 && arch.find(':') != std::string::npos) cases.back().named.design = arch;
    } catch (const NoSuchUnit& error) {
      if (archs.size() == 1) throw;
      if (cases.empty() && &arch == &archs.back()) {
        throw Error("none of the ", archs.size(), " designs fits; the last: ", error.what());
      }
      notes.push_back(concat("left out: ", error.what()));
    }
  }

  std::string text;
  if (file) {
    const SetHeader& header = file->header();
    text = concat(file->place().text(), header.arch.empty() ? "" : ", from " + header.arch,
                  header.origin.empty() ? "" : ", origin: " + header.origin, "\n");
  }
  for (const std::string& note : notes) text += concat("note: ", note, "\n");
  if (!notes.empty()) text += "\n";
  if (cases.size() == 1 || arguments.steps || !arguments.block.empty()) {
    for (const auto& [named, dot] : cases) {
      text += explain_text(named, dot, options) + (cases.size() > 1 ? "\n\n" : "");
    }
  }
  if (cases.size() > 1) text += side_by_side_text(cases, options.expected);
  print_out(text);
  return kExitSame;
}

}  // namespace

Action define_explain(Command& command) {
  auto arguments = std::make_shared<ExplainArguments>();
  const Option place = command
                           .option("vector", arguments->place,
                                   "A vector in a .vec file or a Khattak-Mikaitis d file")
                           .value_name("FILE:LINE");
  command
      .option("--arch", arguments->archs,
              "A GPU or a design file, as ARCH[:INSTR][:KNOB=VALUE]; several, or all, go side by "
              "side")
      .value_name("DESIGN[,...]");
  arguments->unit.add_query_to(command);
  for (const Option option : arguments->operands.add_to(command)) option.excludes(place);
  command.option("--block", arguments->block, "The block of a chain whose steps to show")
      .value_name("N|all");
  command.flag("--steps", arguments->steps, "With several GPUs, also show the steps of each");
  command.example("mmalab explain --arch h100 --a -8192,-0.5,-0.25,-0.125 --b 1024,1,1,1 --c 2^23",
                  "Which bits does an H100 lose?");
  command.example("mmalab explain --arch v100,a100,h100 --a 1,2^-12,2^-12 --b 1,2^-12,2^-12",
                  "The same operands on three GPUs");
  command.example("mmalab explain --arch h100 --in bf16 --hex --a '9b94 19f3' --b '9aaf 99f3'",
                  "Bit patterns pasted from a dump");
  command.example("mmalab explain h100.vec:12 --arch a100", "A file's vector on another GPU");
  return [arguments] { return run_explain(*arguments); };
}

}  // namespace mmalab
