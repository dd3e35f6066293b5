#include "cli/matrix/product_options.h"

#include <algorithm>

#include "matrix/files/matrix_file.h"
#include "matrix/files/text_number.h"
#include "matrix/kernels/kernels.h"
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
  ArrayBuilder number({}, format_named("fp64"));
  number.set(0, cell->code);
  return std::move(number).finish("the factor " + text);
}

std::string capitalised(std::string text) {
  if (text.front() >= 'a' && text.front() <= 'z') text.front() += 'A' - 'a';
  return text;
}

}  // namespace

void ProductOptions::add_to(Command& command) {
  command.option("A", a, "M x K: .npy, .safetensors[:NAME], .csv or .mtx").required();
  command.option("B", b, "K x N").required();
  command.option("C", c, "M x N, or a row or a column to repeat");
  unit.add_to(command);
  command.option("--bias", bias, "Added in the epilogue, beside C").value_name("FILE");
  command.flag("--transpose-a", transpose_a, "The file A is K x M");
  command.flag("--transpose-b", transpose_b, "The file B is N x K, as a linear layer's weights");
  command.flag("--packed", packed,
               "Each uint8 of A and B holds two 4-bit codes, the low one first");
  command.option("--scale-a", scale_a, "A's block scales; without them, A is quantised")
      .value_name("FILE");
  command.option("--scale-b", scale_b, "B's block scales").value_name("FILE");
  command.option("--factor-a", factor_a, "A's fp32 scales: per tensor, per row or per block")
      .value_name("FILE|X");
  command.option("--factor-b", factor_b, "B's fp32 scales").value_name("FILE|X");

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
  Operands operands{read_matrix_with_notes(a),
                    read_matrix_with_notes(b),
                    read_addend(c),
                    read_if_given(scale_a),
                    read_if_given(scale_b),
                    read_factor(factor_a),
                    read_factor(factor_b),
                    transpose_a,
                    transpose_b,
                    rule,
                    read_if_given(bias)};
  if (!packed) return operands;
  if (operands.a.format && operands.b.format) throw Error("--packed: neither A nor B holds uint8");
  for (Array* array : {&operands.a, &operands.b}) {
    if (!array->format) *array = unpacked_nibbles(*array, std::nullopt);
  }
  return operands;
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

UnitQuery ProductOptions::query_for(const Design& design) const {
  return query_for_kernel(design, unit.request().query, whole_schedule());
}

std::string ProductOptions::operand_arguments() const {
  std::vector<std::string> words;
  for (const std::string& path : {a, b, c}) {
    if (!path.empty())
      words.push_back(shell_word(path.size() > 1 && path[0] == '-' ? "./" + path : path));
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
  add("--round", round);
  add("--overflow", overflow);
  add("--round-seed", round_seed == 0 ? "" : concat(round_seed));
  if (transpose_a) words.emplace_back("--transpose-a");
  if (transpose_b) words.emplace_back("--transpose-b");
  if (packed) words.emplace_back("--packed");
  if (flush) words.emplace_back("--flush");
  return join(words, " ");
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

void print_conversions(const Product& product) {
  for (const ConversionReport& report : product.reports()) {
    const bool loses_subnormals = product.unit().flush_inputs && report.counts.subnormal > 0;
    print_note(report.text() + (loses_subnormals ? ", which this unit flushes to zero" : ""));
  }
}

}  // namespace mmalab
