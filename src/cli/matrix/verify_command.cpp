#include "cli/commands.h"
#include "cli/matrix/verify_report.h"
#include "model/designs/catalog.h"

namespace mmalab {
namespace {

struct VerifyCommandOptions {
  ProductOptions product;
  std::string claimed;
  std::uint64_t sample = 0;
  std::uint64_t seed = 0;
  std::uint64_t show = 10;
  bool search = false;
  bool json = false;
};

int run_verify(const VerifyCommandOptions& options) {
  const UnitOptions& unit = options.product.unit;
  if (unit.arch.empty() && !unit.settings.empty()) throw Error("--set needs --arch");
  const SearchSpace space{unit.arch.empty() ? builtin_gpus() : std::vector{unit.design()},
                          unit.request().query, options.product.whole_schedule()};
  parse_schedule(space.schedule, space.designs.front().formats);  // before the files are read
  const Operands operands = options.product.read_operands();
  const Array claimed = read_matrix_with_notes(options.claimed);

  const bool is_search = options.search || unit.arch.empty();
  ProgressLine progress;
  CheckOptions check{
      .seed = options.seed,
      .most_listed = options.show,
      .gemm = options.product.gemm_options(progress, is_search ? "searching" : "checking")};
  if (options.sample > 0) check.sample = options.sample;
  const SearchResult result =
      is_search
          ? search(operands, claimed, space, check)
          : check_one(operands, claimed, space.designs.front(),
                      unit_for_operands(space.designs.front(),
                                        options.product.query_for(space.designs.front()), operands),
                      space.schedule, check);
  progress.clear();

  print_conversions((result.matches.empty() ? result.closest : result.matches).front().product);
  if (claimed.from_text && claimed.format) {
    print_note(claimed.name + " is text: its numbers count as the nearest values of D's format");
  }
  VerifyReport report{options.product, space.designs, result, is_search, claimed.name};
  if (!is_search && result.matches.empty()) report.narrower = narrower_formats_of(claimed);
  print_out(options.json ? report.json() : report.text());
  return result.matches.empty() ? kExitDifferent : kExitSame;
}

}  // namespace

Action define_verify(Command& command) {
  auto options = std::make_shared<VerifyCommandOptions>();
  command.option("--claimed", options->claimed, "The D to check").value_name("FILE").required();
  options->product.add_to(command);
  const Option sample = command.option("--sample", options->sample, "Check N elements, not all")
                            .between(1, kMostElements);
  command.option("--seed", options->seed, "Chooses the sample [0]").needs(sample);
  command.flag("--search", options->search,
               "Try every unit of --arch and the common schedules; without --arch, every GPU's");
  command.option("--show", options->show, "How many differing elements to list");
  command.flag("--json", options->json, "Print one JSON object");
  command.example("mmalab verify A.npy B.npy --claimed D.npy --arch h100", "Is this an H100's D?");
  command.example("mmalab verify A.npy B.npy --claimed D.npy", "Which GPU and schedule gave it?");
  command.example("mmalab verify A.npy B.npy --claimed D.npy --arch h100 --sample 10000 --seed 7",
                  "A spot check of a large product");
  return [options] { return run_verify(*options); };
}

}  // namespace mmalab
