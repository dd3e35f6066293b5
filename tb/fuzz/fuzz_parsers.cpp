// libFuzzer targets for the parsers; MMALAB_FUZZ_TARGET picks one. A parser may throw Error and
// nothing else, and what it accepts must be usable. Scratch files go in the current folder.
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "matrix/arrays/conversion.h"
#include "matrix/files/containers.h"
#include "matrix/files/matrix_file.h"
#include "matrix/gemm/plan.h"
#include "matrix/gemm/product.h"
#include "matrix/scaling/layer.h"
#include "matrix/verify/verify.h"
#include "model/designs/catalog.h"
#include "model/designs/design_file.h"
#include "model/engine/ref.h"
#include "support/names.h"
#include "vectors/files/set_walker.h"
#include "vectors/replay/set_unit.h"

namespace mmalab {
namespace {

// An Error is a failure here, since the input was our own output.
void check(const std::function<bool()>& holds, const char* claim) {
  try {
    if (holds()) return;
  } catch (const Error& error) {
    std::cerr << error.what() << "\n";
  }
  std::cerr << "not true: " << claim << "\n";
  std::abort();
}

std::string saved(const std::string& name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

void evaluate_vectors(const std::string& file) {
  SetResolver resolver({});
  SetWalker().walk(file, [&](const SetHeader& header, VectorSource& source) {
    const std::string line = header_line(header);
    check([&] { return header_line(parse_header(line.substr(1, line.size() - 2), {})) == line; },
          "a header reads back");
    // The fuzzer must not make us open files of its choice.
    if (is_design_path(header.arch)) return;
    const Unit unit = resolver.unit_for(header).unit;
    const auto engine = make_ref_engine(unit);
    for (Row row; source.next_row(row_formats(unit), row);) engine->evaluate_one(row.dot);
  });
}

void fuzz_vec(std::string_view bytes) {
  evaluate_vectors(saved("input.vec", bytes));
}

// Form feeds part the input into the four files.
void fuzz_khattak_mikaitis(std::string_view bytes) {
  auto parts = split(bytes, '\f');
  parts.resize(4);
  saved("a_H100_fp16.txt", parts[0]);
  saved("b_H100_fp16.txt", parts[1]);
  saved("c_H100_fp32.txt", parts[2]);
  evaluate_vectors(saved(bytes.size() % 2 == 0 ? "d_H100_fp32.txt" : "d_H100_fp16.txt", parts[3]));
}

void convert_matrix(const std::string& file) {
  const Array array = read_matrix_file(file);
  if (array.size() <= 100'000) convert_array(array, format_named("fp16"));
}

// The first byte chooses a reading.
void fuzz_table(std::string_view bytes) {
  constexpr std::array kReadings{":hex",   ":header",   ":no-header",
                                 ":index", ":no-index", ":header,index"};
  if (bytes.empty()) return;
  convert_matrix(saved("input.txt", bytes.substr(1)) +
                 kReadings[static_cast<unsigned char>(bytes[0]) % kReadings.size()]);
}

Array ones(const Shape& shape) {
  ArrayBuilder one({}, format_named("fp16"));
  one.set(0, 0x3c00);
  return broadcast(std::move(one).finish("ones"), shape);
}

const Unit& plain_unit() {
  static const Unit unit = select_unit(load_design("a100"), {}).unit;
  return unit;
}

// What is read is judged as a claim, with two elements more wherever it has a gap.
void fuzz_printout(std::string_view bytes) {
  const Array claimed = read_matrix_file(saved("input.txt", bytes));
  if (!claimed.printing || claimed.size() > 1000) return;
  Shape shape = claimed.shape;
  const auto& gaps = claimed.printing->gaps;
  for (std::size_t axis = 0; axis < gaps.size(); ++axis) shape[axis] += gaps[axis] > 0 ? 2 : 0;
  verify(Product::of_result(in_c_order(ones(shape)), plain_unit(), {}), claimed);
}

// A schedule, with its kernel, steps and formulas, must give what its own trace gives.
void fuzz_kernel(std::string_view bytes) {
  const Schedule schedule = parse_schedule(bytes);
  check([&] { return parse_schedule(schedule_text(schedule)) == schedule; },
        "a schedule reads back");
  const Operands operands{.a = ones({1, 70}),
                          .b = ones({70, 1}),
                          .bias = bytes.size() % 2 == 0 ? std::optional(ones({1})) : std::nullopt};
  const Product product(operands, plain_unit(), schedule);
  const GemmProblem problem = product.problem(0);
  const GemmPlan plan(problem);
  if (plan.walk.size() + plan.operations.size() > 10'000) return;
  check([&] { return product.run().at(0, 0) == trace_element(problem, {}).back().result; },
        "a product equals its trace");
}

// A safetensors file, an .npz or a packed file, with the layer or the array "l". The first byte
// chooses whether to slice it.
void fuzz_checkpoint(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::string path =
      saved("input.bin", bytes.substr(1)) + (bytes[0] % 2 == 0 ? ":l" : ":l[0]");
  const auto layer = read_layer(path);
  if (!layer) return convert_matrix(path);
  if (layer->weight.size() > 10'000 || layer->weight.rows() + layer->weight.columns() > 10'000)
    return;
  static const Design design = load_design("b200");
  const Operands operands = with_layer({.a = ones({1, layer->weight.columns()})}, *layer);
  Product(operands, unit_for_operands(design, {}, operands), {}).run();
}

void fuzz_shard_index(std::string_view bytes) {
  if (!std::filesystem::exists("shard.safetensors"))
    MatrixOutput("shard.safetensors").commit(in_c_order(ones({2})));
  names_in_container(saved("input.json", bytes));
  convert_matrix("input.json:D");
}

void fuzz_design(std::string_view bytes) {
  const Design design = parse_design(bytes, "input.toml", [](const std::string& arch) {
    if (is_design_path(arch)) throw Error("no files here");
    return load_design(arch);
  });
  const Unit unit = select_unit(design, {}).unit;
  Dot dot{.a = {1}, .b = {1}, .c = 1};
  if (unit.scale && unit.scale->scales_a()) dot.scale_a = {1};
  if (unit.scale && unit.scale->scales_b()) dot.scale_b = {1};
  make_ref_engine(unit)->evaluate_one(dot);
  const std::string text = design_text(unit, design.name);
  check([&] { return select_unit(parse_design(text, "again.toml", nullptr), {}).unit == unit; },
        "a design reads back");
}

// The first byte chooses among the short texts that options take.
void fuzz_names(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::string text(bytes.substr(1));
  if (bytes[0] == 'f') {
    const Format format = format_named(text);
    check([&] { return format_named(format.name) == format; }, "a format's name reads back");
  } else if (bytes[0] == 's') {
    const Schedule schedule = parse_schedule(text);
    check([&] { return parse_schedule(schedule_text(schedule)) == schedule; },
          "a schedule reads back");
  } else {
    select_unit(builtin_gpus()[bytes.size() % builtin_gpus().size()], {.instr = text});
  }
}

using Target = void (*)(std::string_view);
const auto kTargets = std::to_array<Named<Target>>({
    {"vec", fuzz_vec},
    {"khattak-mikaitis", fuzz_khattak_mikaitis},
    {"npy", [](std::string_view bytes) { convert_matrix(saved("input.npy", bytes)); }},
    {"safetensors",
     [](std::string_view bytes) { convert_matrix(saved("input.safetensors", bytes)); }},
    {"csv", [](std::string_view bytes) { convert_matrix(saved("input.csv", bytes)); }},
    {"matrix-market", [](std::string_view bytes) { convert_matrix(saved("input.mtx", bytes)); }},
    {"names", fuzz_names},
    {"design", fuzz_design},
    {"graph", fuzz_design},  // from seeds that all have blocks
    {"table", fuzz_table},
    {"printout", fuzz_printout},
    {"kernel", fuzz_kernel},
    {"checkpoint", fuzz_checkpoint},
    {"shard-index", fuzz_shard_index},
});

}  // namespace
}  // namespace mmalab

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("MMALAB_FUZZ_TARGET");
  static const auto target = value_in(mmalab::kTargets, name != nullptr ? name : "");
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const mmalab::Error& error) {
    mmalab::check([&] { return *error.what() != '\0'; }, "an error has a message");
  }
  return 0;
}
