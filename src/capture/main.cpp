// mmalab-capture's command line. getopt_long reads it, since a GPU machine may have no CLI11.
#include <getopt.h>

#include <cstdio>
#include <map>
#include <set>
#include <thread>

#include "capture/campaign/step.h"
#include "capture/filter.h"
#include "capture/layout_check.h"
#include "support/input_guard.h"
#include "support/output_file.h"
#include "support/subprocess.h"

namespace mmalab::capture {
namespace {

constexpr std::string_view kUsage =
    R"(Runs dot products on a GPU's matrix instructions. docs/capture.md has more.

mmalab-capture [FILE]       fills in d: a filter from .vec to .vec (default: standard input)
  -o, --output FILE         where the vectors go (default: standard output)
  --instr I                 replaces each header's: mma, wgmma, ..., or a vendor's spelling
  --in FMT[,FMT], --acc FMT, --scale FMT/LANES     only the sets with these formats
mmalab-capture list         the card and its instructions
mmalab-capture check        the layout check of each of them

The steps of scripts/capture-campaign:
mmalab-capture plan
mmalab-capture vectors|tiles SPELLING -o FOLDER
  --count N                 vectors or tiles (default: 100000)
  --seconds S               stops early after this long
  --seed S                  (default: 1)
  --threads N               (default: all cores)
mmalab-capture products -o FOLDER [--seed S]

--device N chooses the GPU (default: 0).
Exit status: 0 done, 1 a step differs from the model, 2 bad input or a failure of the device.
)";

class Arguments {
 public:
  Arguments(int argc, char** argv) {
    std::vector<option> known{{"help", no_argument, nullptr, 'h'},
                              {"output", required_argument, nullptr, 'o'}};
    for (const char* name :
         {"instr", "in", "acc", "scale", "count", "seconds", "seed", "threads", "device"}) {
      known.push_back({name, required_argument, nullptr, 0});
    }
    known.push_back({});
    for (int index = 0, found = 0;
         (found = getopt_long(argc, argv, "ho:", known.data(), &index)) != -1;) {
      if (found == '?') throw Error("--help shows the options");
      const std::string name = found == 'h' ? "help" : found == 'o' ? "output" : known[index].name;
      if (!values_.emplace(name, found == 'h' ? "" : optarg).second) {
        throw Error("--", name, " is given twice");
      }
    }
    words_.assign(argv + optind, argv + argc);
  }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::string word(std::size_t index) const { return index < words_.size() ? words_[index] : ""; }
  std::string text(const std::string& name, const std::string& otherwise = "") const {
    return has(name) ? values_.at(name) : otherwise;
  }

  std::uint64_t number(const std::string& name, std::uint64_t least, std::uint64_t most,
                       std::uint64_t otherwise) const {
    if (!has(name)) return otherwise;
    const auto value = parse_unsigned(text(name));
    if (value && *value >= least && *value <= most) return *value;
    throw Error("--", name, ": ", quoted_text(text(name)), " is not an integer from ", least,
                " to ", most);
  }

  // Refuses what the command would ignore.
  void allow(std::size_t words, const std::set<std::string>& names) const {
    if (words_.size() > words) throw Error("unexpected argument ", quoted_text(words_[words]));
    for (const auto& [name, value] : values_) {
      if (name != "device" && !names.contains(name)) throw Error("--", name, " does not apply");
    }
  }

  std::unique_ptr<Backend> device() const {
    return open_device(static_cast<int>(number("device", 0, 1023, 0)));
  }

 private:
  std::vector<std::string> words_;
  std::map<std::string, std::string> values_;
};

int list_instructions(const DeviceInfo& device) {
  const std::string arch = arch_of(device.chip);
  std::string text = concat("device:  ", device.name, " (", chip_name(device.chip), ")\n",
                            "driver:  ", device.driver, "\ntoolkit: ", device.toolkit, "\n",
                            "model:   ", arch.empty() ? "none" : arch, "\n\n");
  for (const Instruction& instruction : vendor_instructions(device.chip)) {
    if (!instruction.is_on(device.chip)) continue;
    const bool is_built = instruction.is_on(device.built_for);
    text += concat(instruction.spelling, is_built ? "\n" : " (not in this build)\n");
  }
  write_file("-", text);
  return 0;
}

int check_layouts(Backend& device) {
  const std::vector<Instruction> instructions = usable_instructions(device.info());
  int status = instructions.empty() ? 2 : 0;
  for (const Instruction& instruction : instructions) {
    try {
      check_layout(device, instruction);
      std::printf("ok      %s\n", instruction.spelling.c_str());
    } catch (const Error& error) {
      std::printf("FAILED  %s: %s\n", instruction.spelling.c_str(), error.what());
      status = 2;
    }
  }
  return status;
}

int run_step(const Arguments& arguments) {
  const std::string kind = arguments.word(0);
  if (kind == "products") {
    arguments.allow(1, {"output", "seed"});
  } else {
    arguments.allow(2, {"output", "seed", "count", "seconds", "threads"});
  }
  if (!arguments.has("output")) throw Error(kind, " needs -o FOLDER");
  const unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
  StepOptions options{arguments.text("output"), arguments.number("count", 1, 1ULL << 48, 100'000),
                      arguments.number("seed", 0, ~std::uint64_t{0}, 1),
                      static_cast<int>(arguments.number("threads", 1, 1024, cores))};
  const std::chrono::seconds seconds(arguments.number("seconds", 0, 1'000'000'000, 1'000'000'000));
  require_writable_folder(options.folder);
  const auto device = arguments.device();
  options.deadline = std::chrono::steady_clock::now() + seconds;

  if (kind == "products") {
    write_file("-", summary_text(run_products(*device, options), kind, "whole matrices"));
    return 0;
  }
  const Instruction instruction = instruction_named(device->info(), arguments.word(1));
  check_layout(*device, instruction);
  const StepResult result =
      (kind == "tiles" ? run_tiles : run_vectors)(*device, instruction, options);
  write_file("-", summary_text(result, kind, instruction.spelling));
  return result.mismatches > 0 ? 1 : 0;
}

int run_command(const Arguments& arguments) {
  const std::string command = arguments.word(0);
  if (arguments.has("help")) {
    write_file("-", kUsage);
    return 0;
  }
  if (command == "vectors" || command == "tiles" || command == "products") {
    return run_step(arguments);
  }
  if (command == "list" || command == "check" || command == "plan") {
    arguments.allow(1, {});
    const auto device = arguments.device();
    if (command == "list") return list_instructions(device->info());
    if (command == "check") return check_layouts(*device);
    write_file("-", plan_text(device->info()));
    return 0;
  }
  arguments.allow(1, {"output", "instr", "in", "acc", "scale"});
  run_filter(*arguments.device(), {command.empty() ? "-" : command, arguments.text("output", "-"),
                                   arguments.text("instr"), arguments.text("in"),
                                   arguments.text("acc"), arguments.text("scale")});
  return 0;
}

}  // namespace
}  // namespace mmalab::capture

int main(int argc, char** argv) {
  using namespace mmalab::capture;
  mmalab::watch_interruptions();
  mmalab::guard_inputs();
  try {
    return run_command(Arguments(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mmalab-capture: %s\n", error.what());
    return 2;
  }
}
