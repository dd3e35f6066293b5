#include "cli/commands.h"
#include "cli/matrix/emulation_options.h"
#include "cli/matrix/verify_report.h"
#include "matrix/files/input_file.h"
#include "matrix/verify/claim.h"
#include "matrix/verify/digest.h"
#include "model/designs/catalog.h"

namespace mmalab {
namespace {

struct VerifyCommandOptions {
  ProductOptions product;
  EmulationOptions emulation;
  std::string claimed;
  std::string sha256;
  std::uint64_t tries = 0;
  std::uint64_t sample = 0;
  std::uint64_t seed = 0;
  std::uint64_t show = 10;
  bool search = false;
  bool json = false;

  bool is_search() const { return search || product.unit.arch.empty(); }
};

SearchResult check_claim(const VerifyCommandOptions& options, const Operands& operands,
                         const std::optional<Array>& claimed, const SearchSpace& space,
                         const CheckOptions& check) {
  const Design& design = space.designs.front();
  if (const auto method = options.emulation.method(design)) {
    using Either = std::variant<Array, std::string>;
    return check_emulated(operands, claimed ? Either(*claimed) : Either(options.sha256), *method,
                          space, options.is_search(), check);
  }
  if (options.is_search()) {
    const auto tries = options.tries > 0 ? std::optional(options.tries) : std::nullopt;
    return claimed ? search(operands, *claimed, space, check)
                   : search_digest(operands, options.sha256, space, check, tries);
  }
  const NamedUnit named = unit_for_operands(design, options.product.query_for(design), operands);
  return claimed ? check_one(operands, *claimed, design, named, space.schedule, check)
                 : check_digest(operands, options.sha256, design, named, space.schedule, check);
}

int run_verify(const VerifyCommandOptions& options, bool has_seed) {
  if (options.claimed.empty() && options.sha256.empty())
    throw Error("give --claimed FILE or --sha256 HEX");
  if (options.claimed.empty()) at_place({"--sha256"}, [&] { parse_sha256(options.sha256); });
  const UnitOptions& unit = options.product.unit;
  const SearchSpace space{unit.arch.empty() ? builtin_gpus() : std::vector{unit.design()},
                          options.product.query(), options.product.whole_schedule()};
  parse_schedule(space.schedule, space.designs.front().formats);  // before the files are read
  const MappedReading only_what_is_used(options.sample > 0);
  const Operands operands = options.product.read_operands();
  std::optional<Array> claimed;
  if (!options.claimed.empty()) claimed = read_matrix_with_notes(options.claimed);

  ProgressLine progress;
  CheckOptions check{.most_listed = options.show,
                     .gemm = options.product.gemm_options(
                         progress, options.is_search() ? "searching" : "checking")};
  if (options.sample > 0) {
    check.sample = options.sample;
    check.seed = has_seed ? options.seed : fresh_seed();
  }
  const SearchResult result = check_claim(options, operands, claimed, space, check);
  progress.clear();

  const auto& found = result.matches.empty() ? result.closest : result.matches;
  if (!found.empty()) {
    for (const std::string& note : found.front().units.front().notes) print_note(note);
    const Product& best = found.front().product;
    print_conversions(best);
    options.product.print_idle_notes(operands, space.designs.front(), best.unit(), best.schedule());
  }
  if (options.tries > 0 && (!options.is_search() || !options.emulation.arguments().empty()))
    print_note("--tries has no effect without a search over schedules");
  if (!options.is_search() && result.matches.empty()) print_scaling_hints(operands);
  VerifyReport report{.options = options.product,
                      .designs = space.designs,
                      .result = result,
                      .is_search = options.is_search(),
                      .claim_name = claimed ? claimed->name : "the digest",
                      .elements = checked_size(product_shape(operands)),
                      .emulation = options.emulation.arguments()};
  if (check.sample) report.seed = check.seed;
  if (claimed && claimed->printing && claimed->printing->decimals)
    report.printing = claimed->printing;
  if (claimed && !report.is_search && result.matches.empty()) {
    const Claim claim(*claimed, product_shape(operands));
    const auto scope = claim.scope(check);
    report.narrower = narrower_formats_of(scope ? claim.part(*scope) : *claimed);
  }
  print_out(options.json ? report.json() : report.text());
  return result.matches.empty() ? kExitDifferent : kExitSame;
}

}  // namespace

Action define_verify(Command& command) {
  auto options = std::make_shared<VerifyCommandOptions>();
  const Option claimed =
      command.option("--claimed", options->claimed, "The D to check: a matrix file, or a printout")
          .value_name("FILE");
  const Option digest = command
                            .option("--sha256", options->sha256,
                                    "Or the digest of its bytes: little-endian, in C order")
                            .value_name("HEX")
                            .excludes(claimed);
  options->product.add_to(command);
  options->emulation.add_to(command);
  const Option sample = command.option("--sample", options->sample, "Check N elements, not all")
                            .between(1, kMostElements)
                            .excludes(digest);
  const Option seed =
      command.option("--seed", options->seed, "Chooses the sample [a fresh one, which is printed]")
          .needs(sample);
  command.flag("--search", options->search,
               "Try every unit of --arch and the common schedules; without --arch, every GPU's");
  command
      .option("--tries", options->tries,
              "Products to compute in search of a digest [some minutes' worth]")
      .between(1, kMostElements)
      .needs(digest);
  command.option("--show", options->show, "How many differing elements to list");
  command.flag("--json", options->json, "Print one JSON object");
  command.example("mmalab verify A.npy B.npy --claimed D.npy --arch h100", "Is this an H100's D?");
  command.example("mmalab verify A.npy B.npy --claimed D.npy", "Which GPU and schedule gave it?");
  command.example("mmalab verify A.npy B.npy --claimed D.npy --arch h100 --sample 10000",
                  "A spot check of a large product");
  return [options, seed] { return run_verify(*options, seed.given()); };
}

}  // namespace mmalab
