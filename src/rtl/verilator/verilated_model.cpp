#include "rtl/verilator/verilated_model.h"

#include <dlfcn.h>
#include <sys/utsname.h>

#include <algorithm>

#include "rtl/tools/cache.h"
#include "rtl/tools/tools.h"
#include "support/error.h"
#include "support/output_file.h"

namespace mmalab {
std::span<const EmbeddedFile> verilated_glue_files();
}

namespace mmalab::rtl {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

constexpr const char* kHarnessFile = "mmalab_harness.sv";
constexpr const char* kInspectionFile = "inspect.cpp";
// Wide operations stay calls, which keeps the C++ of a 500-bit window small.
constexpr std::string_view kVerilatorFlags =
    "--cc --prefix Vharness --top-module mmalab_harness --Mdir model --no-timing -Wno-fatal "
    "--x-assign 0 --x-initial 0 --expand-limit 4 --unroll-count 16384 --output-split 0 "
    "--output-split-cfuncs 500";
constexpr std::string_view kCompilerFlags =
    "-std=c++17 -fPIC -fvisibility=hidden -pthread -w -pipe";

Arguments arguments_of(std::string_view flags, const Arguments& more) {
  Arguments arguments;
  for (const std::string_view flag : split(flags, ' ')) arguments.emplace_back(flag);
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

// In this order, so that a missing Verilator is named first.
std::string build_tools_identity() {
  const std::string verilator = tool_identity(kVerilator);
  return verilator + tool_identity(kCompiler);
}

// A folder with what every model needs: runtime.o, prelude.h with its precompiled form, and a link
// to Verilator's headers.
fs::path runtime_folder(const Sources& glue) {
  const std::string key = concat(build_tools_identity(), kCompilerFlags, all_text(glue));
  return cached("runtime", key, [&](const fs::path& scratch) {
    const fs::path folder = scratch / "runtime";
    fs::create_directory(folder);
    write_sources(folder, glue);
    const std::string answer = run_tool(kVerilator, {"--getenv", "VERILATOR_ROOT"}).out;
    const fs::path root = answer.substr(0, answer.find('\n'));
    fs::create_directory_symlink(root / "include", folder / "include");
    const auto compile = [&](std::string_view flags) {
      run_tool(kCompiler, arguments_of(concat(kCompilerFlags, " -Iinclude ", flags), {}), {folder});
    };
    compile("-O0 -Iinclude/vltstd -include prelude.h -c runtime.cpp");
    compile("-O1 -x c++-header prelude.h -o prelude.h.gch");
    return "runtime";
  });
}

// A port that is missing or has another width is only a warning to Verilator.
void require_fitting_ports(const std::string& log, const std::string& hint) {
  const std::string place = concat(" ", kHarnessFile, ":");
  std::string complaints;
  for (const std::string_view line : split(log, '\n')) {
    const std::size_t at = line.find(place);
    if (!trim(line).starts_with('%') || at == std::string_view::npos) continue;
    if (trim(line).starts_with("%Warning-TIMESCALEMOD")) continue;
    complaints += concat("\n  ", line.substr(line.find(' ', at + 1) + 1));
  }
  if (!complaints.empty()) throw Error("the module does not fit the unit:", complaints, "\n", hint);
}

void verilate(const fs::path& scratch, const Sources& sources, const Harness& harness) {
  Arguments arguments = arguments_of(kVerilatorFlags, write_sources(scratch, sources));
  if (harness.is_inspected) arguments.emplace_back("--public-flat-rw");
  const std::string& hint = harness.hint;
  std::string log;
  try {
    log = run_tool(kVerilator, arguments, {scratch}).err;
  } catch (const Error& error) {
    require_fitting_ports(error.what(), hint);
    throw;
  }
  require_fitting_ports(log, hint);
}

// All of a model is one translation unit: reading Verilator's headers is most of the cost.
std::string compile_model(const fs::path& scratch, const fs::path& runtime,
                          const std::string& ending) {
  constexpr std::uintmax_t kLargestOptimised = 4 << 20;
  std::string unit;
  std::uintmax_t bytes = 0;
  for (const auto& file : fs::directory_iterator(scratch / "model")) {
    if (file.path().extension() != ".cpp") continue;
    unit += concat("#include \"", file.path().filename().string(), "\"\n");
    bytes += file.file_size();
  }
  write_file(scratch / "all.cpp", concat(unit, "#include \"entry.cpp\"\n", ending));
  run_tool(kCompiler,
           arguments_of(kCompilerFlags,
                        {bytes > kLargestOptimised ? "-O0" : "-O1", "-Imodel", "-I", runtime, "-I",
                         runtime / "include", "-I", runtime / "include/vltstd", "-include",
                         runtime / "prelude.h", "-shared", "-s", "all.cpp", runtime / "runtime.o",
                         "-o", "model.so"}),
           {scratch});
  return "model.so";
}

// A library stays loaded: Verilator's run-time library leaves thread-local objects behind.
void* load_library(const Sources& sources, const Harness& harness) {
  Sources glue = sources_from(verilated_glue_files());
  const auto inspection = std::ranges::find(glue, kInspectionFile, &SourceFile::name);
  const std::string ending = harness.is_inspected ? inspection->text : "";
  glue.erase(inspection);
  utsname system{};
  ::uname(&system);
  const std::string key = concat(system.machine, build_tools_identity(), kVerilatorFlags,
                                 kCompilerFlags, all_text(glue), all_text(sources), ending);
  for (bool is_retry = false;; is_retry = true) {
    const fs::path library = cached("models", key, [&](const fs::path& scratch) {
      verilate(scratch, sources, harness);
      return compile_model(scratch, runtime_folder(glue), ending);
    });
    if (void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    if (is_retry) throw Error("cannot load the Verilated model: ", ::dlerror());
    fs::remove(library);  // damaged, or built for another system
  }
}

template <typename Function>
Function* function_in(void* library, const char* name) {
  void* address = ::dlsym(library, name);
  if (address == nullptr) throw Error("the Verilated model lacks ", name);
  return reinterpret_cast<Function*>(address);
}

// "g_lane[3].x" as "g_lane_3.x", since a VCD name keeps brackets for bit ranges.
std::string plain_name(std::string name) {
  std::erase(name, ']');
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '_');
  return name;
}

}  // namespace

void Harness::show(const std::string& signal, int low, int bits) {
  for (int done = 0; done < bits; done += 64) {
    body += concat("  assign outputs_o[", outputs++, "] = 64'(", signal, "[", low + done,
                   "+:", std::min(bits - done, 64), "]);\n");
  }
}

VerilatedModel::VerilatedModel(Sources sources, const Harness& harness) {
  sources.push_back(
      {kHarnessFile, concat("module mmalab_harness (\n  input  logic [63:0] inputs_i [",
                            harness.inputs, "],\n  output logic [63:0] outputs_o [",
                            harness.outputs, "]\n);\n", harness.body, "endmodule\n")});
  library_ = load_library(sources, harness);
  evaluate_ = function_in<const char*(void*)>(library_, "mmalab_evaluate");
  const auto open =
      function_in<void*(std::uint64_t**, const std::uint64_t**)>(library_, "mmalab_open");
  simulation_ = {open(&inputs_, &outputs_), function_in<void(void*)>(library_, "mmalab_close")};
}

void VerilatedModel::evaluate() {
  if (const char* failure = evaluate_(simulation_.get())) throw Error("the RTL stopped: ", failure);
}

std::vector<InnerSignal> VerilatedModel::inner_signals(const std::string& instance) const {
  using Visit = void(void* list, const char* name, int bits, const void* value);
  std::vector<InnerSignal> all;
  function_in<void(void*, Visit*, void*)>(library_, "mmalab_inspect")(
      simulation_.get(),
      [](void* list, const char* name, int bits, const void* value) {
        static_cast<std::vector<InnerSignal>*>(list)->push_back(
            {name, bits, static_cast<const unsigned char*>(value)});
      },
      &all);
  const std::string scope = concat("mmalab_harness.", instance, ".");
  std::vector<InnerSignal> below;
  for (const InnerSignal& signal : all) {
    const std::size_t at = signal.name.find(scope);
    if (at == std::string::npos) continue;
    below.push_back({plain_name(signal.name.substr(at + scope.size())), signal.bits, signal.bytes});
  }
  return below;
}

}  // namespace mmalab::rtl
