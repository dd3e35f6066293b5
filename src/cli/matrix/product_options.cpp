#include "cli/matrix/product_options.h"

#include <algorithm>

#include "matrix/files/matrix_file.h"
#include "matrix/files/text_number.h"
#include "matrix/kernels/kernels.h"
#include "matrix/scaling/layer.h"
#include "matrix/scaling/layouts.h"
#include "matrix/scaling/recipes.h"
#include "matrix/verify/idle_options.h"
#include "model/blocks/value.h"
#include "support/input_guard.h"

namespace mmalab {
namespace {

std::optional<Array> read_if_given(const std::string& path) {
  return path.empty() ? std::nullopt : std::optional(read_matrix_with_notes(path));
}

// Writing D over C is the BLAS way.
std::optional<Array> read_addend(const std::string& path) {
  const ExpendableInput addend(path);
  return read_if_given(path);
}

std::optional<Array> read_factor(const std::string& text) {
  const auto cell = parse_cell(text);
  if (!cell || cell->is_raw_code || cell->decimal_mark == ',') return read_if_given(text);
  ArrayBuilder number({}, fp64_format());
  number.set(0, cell->code);
  return std::move(number).finish("the factor " + text);
}

std::string capitalised(std::string text) {
  if (text.front() >= 'a' && text.front() <= 'z') text.front() += 'A' - 'a';
  return text;
}

}  // namespace

void ProductOptions::add_to(Command& command) {
  command.option("A", a, "M x K: .npy, .npz, safetensors, .csv or .mtx, as FILE[:NAME][[SLICE]]")
      .required();
  command.option("B", b, "K x N, or a checkpoint's layer, as FILE:NAME").required();
  command.option("C", c, "M x N, or a row or a column to repeat");
  unit.add_to(command);
  command.option("--bias", bias, "Added in the epilogue, beside C").value_name("FILE");
  command.flag("--transpose-a", transpose_a, "The file A is K x M");
  command.flag("--transpose-b", transpose_b, "The file B is N x K, as a linear layer's weights");
  command.flag("--sparse", sparse, "A is pruned to 2 of 4, and the sparse instruction runs it");
  command.flag("--packed", packed,
               "Each uint8 of A and B holds two 4-bit codes, the low one first");
  command.option("--scale-a", scale_a, "A's block scales; without them, A is quantised")
      .value_name("FILE");
  command.option("--scale-b", scale_b, "B's block scales").value_name("FILE");
  command.option("--factor-a", factor_a, "A's fp32 scales: per tensor, per row or per block")
      .value_name("FILE|X");
  command.option("--factor-b", factor_b, "B's fp32 scales").value_name("FILE|X");
  command.flag("--swizzled-a", swizzled_a, "A's block scales are in NVIDIA's tiles of 128 x 4");
  command.flag("--swizzled-b", swizzled_b, "B's are");
  command.flag("--reciprocal-a", reciprocal_a, "A's factors divide");
  command.flag("--reciprocal-b", reciprocal_b, "B's do");
  command
      .option("--quantise", recipes,
              "A library's way to choose scales: " + join(names_in(scale_recipes())))
      .value_name("RECIPE[,RECIPE]");
  command
      .option("--quantise-a-by", quantise_a_by,
              "Quantise A by these scales, or by this calibrated factor")
      .value_name("FILE|X");
  command.option("--quantise-b-by", quantise_b_by, "The same for B").value_name("FILE|X");

  command
      .option("--round", round,
              concat("How A and B become the unit's formats: ", join(names_in(kRoundingNames)),
                     "; exact refuses any change [rne; tf32 is cut]"))
      .value_name("MODE");
  command.option("--overflow", overflow, "What becomes of a value too large for them")
      .choices(names_in(kOverflowNames));
  command.flag("--flush", flush, "Subnormals in A and B become zeros");
  command.option("--round-seed", round_seed, "The seed of a stochastic --round");

  command
      .option("--kernel", schedule_options["kernel"],
              "A library's schedule, from `mmalab list --kernels`; other settings change it")
      .value_name("NAME[:P=V]");
  command.option("--schedule", schedule, "The settings below at once: promote=128,out=bf16")
      .value_name("TEXT");
  for (const ScheduleSetting& setting : schedule_settings()) {
    std::string name = "--" + setting.name;
    std::ranges::replace(name, '_', '-');
    command
        .option(
            name, schedule_options[setting.name],
            concat(capitalised(setting.meaning), ": ", setting.allowed, " [", setting.get({}), "]"))
        .value_name("X");
  }
  command.option("--threads", threads, "Default: one for each core").between(1, 1024);
}

Operands ProductOptions::read_operands() const {
  CastRule rule{.flush = flush, .seed = round_seed};
  if (!round.empty()) at_place({"--round"}, [&] { rule.set_rounding(round); });
  if (!overflow.empty()) rule.overflow = value_in(kOverflowNames, overflow);
  const std::optional<Layer> layer = read_layer(b);
  Operands operands{.a = read_matrix_with_notes(a),
                    .b = layer ? layer->weight : read_matrix_with_notes(b),
                    .c = read_addend(c),
                    .scale_a = read_if_given(scale_a),
                    .scale_b = read_if_given(scale_b),
                    .factor_a = read_factor(factor_a),
                    .factor_b = read_factor(factor_b),
                    .transpose_a = transpose_a,
                    .transpose_b = transpose_b,
                    .rule = rule,
                    .bias = read_if_given(bias),
                    .scaling_a = {"", read_factor(quantise_a_by), swizzled_a, reciprocal_a},
                    .scaling_b = {"", read_factor(quantise_b_by), swizzled_b, reciprocal_b},
                    .is_sparse = sparse};
  if (packed && operands.a.format && operands.b.format)
    throw Error("--packed: neither A nor B holds uint8");
  operands.a = with_blocks_unpacked(operands.a, operands.scale_a);
  operands.b = with_blocks_unpacked(operands.b, operands.scale_b);
  for (Array* array : {&operands.a, &operands.b}) {
    if (packed && !array->format) *array = unpacked_nibbles(*array, std::nullopt);
  }
  at_place({"--quantise"}, [&] { operands.set_recipes(recipes); });
  if (!layer) return operands;
  for (const std::string& note : layer->notes) print_note(note);
  return with_layer(operands, *layer);
}

std::string ProductOptions::whole_schedule() const {
  std::vector<std::string> parts;
  if (!schedule.empty() && schedule != "default") parts.push_back(schedule);
  for (const auto& [name, value] : schedule_options) {
    if (value.find(',') < value.find('(')) {
      throw Error(name, ": ", quoted_text(value),
                  " is not one value; a number takes a decimal point");
    }
    if (!value.empty()) parts.push_back(concat(name, "=", value));
  }
  return join(parts, ",");
}

UnitQuery ProductOptions::query() const {
  UnitQuery asked = unit.request().query;
  asked.sparse = sparse;
  return asked;
}

UnitQuery ProductOptions::query_for(const Design& design) const {
  return query_for_kernel(design, query(), whole_schedule());
}

std::string ProductOptions::operand_arguments() const {
  std::vector<std::string> words;
  for (const std::string& path : {a, b, c}) {
    if (!path.empty()) words.push_back(path_word(path));
  }
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty())
      words.push_back(concat(name, value[0] == '-' ? "=" : " ", shell_word(value)));
  };
  add("--bias", bias);
  add("--scale-a", scale_a);
  add("--scale-b", scale_b);
  add("--factor-a", factor_a);
  add("--factor-b", factor_b);
  add("--quantise", recipes);
  add("--quantise-a-by", quantise_a_by);
  add("--quantise-b-by", quantise_b_by);
  add("--round", round);
  add("--overflow", overflow);
  add("--round-seed", round_seed == 0 ? "" : concat(round_seed));
  if (transpose_a) words.emplace_back("--transpose-a");
  if (transpose_b) words.emplace_back("--transpose-b");
  if (swizzled_a) words.emplace_back("--swizzled-a");
  if (swizzled_b) words.emplace_back("--swizzled-b");
  if (reciprocal_a) words.emplace_back("--reciprocal-a");
  if (reciprocal_b) words.emplace_back("--reciprocal-b");
  if (packed) words.emplace_back("--packed");
  if (flush) words.emplace_back("--flush");
  return join(words, " ");
}

void ProductOptions::print_idle_notes(const Operands& operands, const Design& design,
                                      const Unit& used_unit, const Schedule& used) const {
  for (const std::string& note : idle_option_notes(operands, used_unit, query().settings,
                                                   whole_schedule(), used, design.formats))
    print_note(note);
}

GemmOptions ProductOptions::gemm_options(ProgressLine& line, const std::string& activity) const {
  return {threads, [&line, activity](double done) {
            line.update(concat(activity, ": ", static_cast<int>(100 * done), "%"));
          }};
}

Array read_matrix_with_notes(const std::string& path) {
  Array array = read_matrix_file(path);
  for (const std::string& note : array.notes) print_note(note);
  return array;
}

void print_scaling_hints(const Operands& operands) {
  for (const bool is_b : {false, true}) {
    const auto& scales = is_b ? operands.scale_b : operands.scale_a;
    const auto& factor = is_b ? operands.factor_b : operands.factor_a;
    const Scaling& scaling = is_b ? operands.scaling_b : operands.scaling_a;
    const char* side = is_b ? "b" : "a";
    if (!scales || (is_b && !operands.usual.b.empty())) continue;
    const Array arranged =
        (is_b ? !operands.transpose_b : operands.transpose_a) ? transposed(*scales) : *scales;
    if (!scaling.swizzled && arranged.shape.size() > 1 &&
        arranged.size() == swizzled_size(arranged.shape)) {
      print_note(concat(
          scales->name,
          ": read in row order; if it is in a GPU's tiles of 128 x 4, add --swizzled-", side));
    }
    // NVFP4's factor is the largest value over 2688.
    if (factor && factor->size() == 1 && factor->format && !scaling.reciprocal &&
        to_double(*factor->format, factor->at(0, 0)) > 1) {
      print_note(concat(
          factor->name,
          " is above 1, and multiplies; if it is a global scale that divides, add --reciprocal-",
          side));
    }
  }
}

void print_conversions(const Product& product) {
  for (const ConversionReport& report : product.reports()) {
    const bool loses_subnormals = product.unit().flush_inputs && report.counts.subnormal > 0;
    print_note(report.text() + (loses_subnormals ? ", which this unit flushes to zero" : ""));
  }
}

}  // namespace mmalab
