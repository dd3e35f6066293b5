#include "cli/commands.h"
#include "cli/matrix/emulation_options.h"
#include "cli/matrix/product_options.h"
#include "matrix/files/matrix_file.h"
#include "matrix/verify/digest.h"
#include "matrix/verify/explain_element.h"

namespace mmalab {
namespace {

struct GemmCommandOptions {
  ProductOptions product;
  EmulationOptions emulation;
  std::string output;
  bool codes = false;
  bool sha256 = false;
  std::string explain;
  std::uint64_t chain = 0;
  std::uint64_t block = 0;
  bool all = false;
};

// A scalar D has no axes, and its one element is called 0.
Shape parse_index(const std::string& text, const Shape& shape) {
  if (shape.empty() && text == "0") return {};
  Shape index;
  for (const std::string_view part : split(text, ',')) {
    const auto number = parse_unsigned(trim(part));
    if (!number) throw Error("--explain: ", quoted_text(text), " is not an index such as 3,5");
    index.push_back(*number);
  }
  return index;
}

// Where D goes: into a file, as a digest to standard output, or both.
class ResultWriter {
 public:
  explicit ResultWriter(const GemmCommandOptions& options) : options_(options) {
    if (!options.output.empty()) file_.emplace(options.output);
  }

  // Shows now, and not after the work, whether D can be written.
  void require_writable(const Shape& shape, const Format& format) const {
    if (!file_) return;
    file_->require_fit(shape);
    as_stored(ArrayBuilder({0}, format).finish("D"));
  }

  void write(const Array& d, const std::string& origin) {
    std::string how;
    if (file_) {
      const Array stored = as_stored(d);
      file_->commit(stored);
      if (stored.format != d.format)
        how = stored.format ? " values as " + stored.format->name : " codes";
    }
    print_note(concat("D: ", shape_text(d.shape), ", ", d.format ? d.format->name : "raw", how,
                      ", from ", origin));
    if (options_.sha256) print_out(sha256_of(d) + "\n");
  }

 private:
  Array as_stored(Array d) const {
    if (options_.codes) d.format.reset();
    return d.format && file_ && file_->holds(*d.format) ? d : as_numpy_values(d);
  }

  const GemmCommandOptions& options_;
  std::optional<MatrixOutput> file_;
};

std::string origin_text(const NamedUnit& named, const Schedule& schedule) {
  return concat(named.label(), " (evidence: ", name_in(kEvidenceNames, named.evidence),
                "), schedule ", schedule_text(schedule));
}

void write_product(const Product& product, const NamedUnit& named,
                   const GemmCommandOptions& options, ResultWriter& output) {
  output.require_writable(product.shape(), product.d_format());
  ProgressLine progress;
  const Array d = product.run(options.product.gemm_options(progress, "multiplying"));
  progress.clear();
  output.write(d, origin_text(named, product.schedule()));
}

void note_lost_words(const EmulationMethod& method, const Unit& unit) {
  const auto* split = std::get_if<Multiword>(&method);
  if (split == nullptr || split->sum == WordSum::kSeparate) return;
  const Format format = split->format.value_or(unit.a);
  const int least_weight = (split->words - 1) * (format.frac_bits + 1);
  if (format.is_integer() || least_weight <= format.max_exponent() - format.min_exponent()) return;
  print_note(concat(format.name, " has too little range for the weights of ", split->words,
                    " words, so the last lose bits or vanish; --word-sum separate keeps them"));
}

int write_emulated_product(const EmulationMethod& method, const Design& design,
                           const Schedule& schedule, const GemmCommandOptions& options,
                           ResultWriter& output) {
  const NamedUnit named = unit_for_emulation(design, options.product.query_for(design), method);
  note_lost_words(method, named.unit);
  const Operands operands = options.product.read_operands();
  options.product.print_idle_notes(operands, design, named.unit, schedule);
  output.require_writable(product_shape(operands), emulated_format(operands, schedule));
  ProgressLine progress;
  const auto [d, failures] =
      emulated_product(operands, method, named.unit, schedule,
                       options.product.gemm_options(progress, "multiplying"));
  progress.clear();
  output.write(d, method_text(method) + " on " + origin_text(named, schedule));
  if (failures == 0) return kExitSame;
  print_note(concat("CRT recovery failed for ", failures, " of ", d.size(),
                    " elements, which are wrong; the other scalings cannot fail"));
  return kExitDifferent;
}

int run_gemm(const GemmCommandOptions& options, bool has_block) {
  if (options.output.empty() && options.explain.empty() && !options.sha256) {
    throw Error("give -o D.npy, or -o - to print D, or --sha256, or --explain ROW,COL");
  }
  const Design design = options.product.unit.design();
  const Schedule schedule = parse_schedule(options.product.whole_schedule(), design.formats);
  ResultWriter output(options);
  if (const auto method = options.emulation.method(design)) {
    return write_emulated_product(*method, design, schedule, options, output);
  }

  NamedUnit named;
  // The files' own arrays are freed once they are converted.
  const Product product = [&] {
    const Operands operands = options.product.read_operands();
    named = unit_for_operands(design, options.product.query_for(design), operands);
    print_scaling_hints(operands);
    options.product.print_idle_notes(operands, design, named.unit, schedule);
    return Product(operands, named, schedule);
  }();
  for (const std::string& note : named.notes) print_note(note);
  print_conversions(product);
  if (options.explain.empty()) {
    write_product(product, named, options, output);
  } else {
    ExplainOptions shown{.all_blocks = options.all};
    if (has_block) shown.block = options.block;
    print_out(explain_element(product, named, parse_index(options.explain, product.shape()),
                              options.chain, shown));
  }
  return kExitSame;
}

}  // namespace

Action define_gemm(Command& command) {
  auto options = std::make_shared<GemmCommandOptions>();
  options->product.add_to(command);
  const Option output =
      command
          .option("-o,--output", options->output, "D, as .npy, .safetensors or .csv; - prints it")
          .value_name("FILE");
  command.flag("--codes", options->codes, "Write D's raw codes, as unsigned integers")
      .needs(output);
  const Option explain =
      command.option("--explain", options->explain, "Show how one element comes about, instead")
          .value_name("ROW,COL")
          .excludes(output);
  command
      .flag("--sha256", options->sha256, "Print the digest of D's codes: little-endian, in C order")
      .excludes(explain);
  command.option("--chain", options->chain, "The schedule's chain to explain [0]").needs(explain);
  const Option block =
      command.option("--block", options->block, "The chain's block to show").needs(explain);
  command.flag("--all", options->all, "Show every step and block").needs(explain).excludes(block);
  options->emulation.add_to(command, explain);
  command.example("mmalab gemm A.npy B.npy --arch h100 -o D.npy", "An H100's bits for A times B");
  command.example("mmalab gemm A.npy B.npy --arch h100 --in e4m3 --promote 128 --out bf16 -o D.npy",
                  "fp8, with the sum moved to fp32 every 128 products");
  command.example(
      "mmalab gemm x.npy model.safetensors:up.weight --transpose-b --arch b200 "
      "--in e2m1 --scale ue4m3/16 -o y.npy",
      "A linear layer, quantised to NVFP4");
  command.example("mmalab gemm x.npy model.safetensors.index.json:layers.0.up --arch b200 -o y.npy",
                  "A layer of a quantised checkpoint");
  command.example("mmalab gemm A.npy B.npy --arch a100 --kernel cutlass2 --split-k 3 -o D.npy",
                  "A library's order of K");
  command.example("mmalab gemm A.npy B.npy --arch a100 --in tf32 --words 2 -o D.npy", "3xTF32");
  command.example("mmalab gemm A.npy B.npy --arch h100 --ozaki 14 -o D.npy",
                  "An fp64 product on the int8 unit");
  command.example("mmalab gemm A.npy B.npy --arch a100 --explain 3,5", "One element, step by step");
  return [options, block] { return run_gemm(*options, block.given()); };
}

}  // namespace mmalab
