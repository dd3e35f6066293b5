#include "rtl/cost/library.h"

#include <cmath>

#include "rtl/tools/cache.h"
#include "rtl/tools/tools.h"
#include "support/error.h"
#include "support/line_reader.h"
#include "support/output_file.h"

namespace mmalab::rtl {
namespace {

constexpr std::size_t kLargestLiberty = std::size_t{1} << 30;
constexpr const char* kOpenLibraryFile = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib";

// ABC maps for delay, and then buffers and sizes: without that, the fan-out of a shifter's
// distance would be most of the delay. Its slower passes gain a few per cent in twice the time.
constexpr std::string_view kMappingScript =
    "strash; &get -n; &nf; &put; topo; buffer -p -N 10; upsize; dnsize\n";

// With a period of 0, the worst slack is minus the longest path.
constexpr std::string_view kTimingScript = R"(
set_cmd_units -time ns
create_clock -name clock -period 0 [all_registers -clock_pins]
set_input_delay 0 -clock clock [all_inputs]
set_output_delay 0 -clock clock [all_outputs]
report_worst_slack -digits 3
)";

std::string liberty_text(const std::string& name) {
  if (name != kOpenLibrary) return read_text_file(name, kLargestLiberty);
  if (!std::filesystem::exists(kOpenLibraryFile)) {
    throw Error(name, " is not installed (on Debian: apt-get install qflow-tech-osu018)");
  }
  return read_text_file(kOpenLibraryFile, kLargestLiberty);
}

}  // namespace

CellLibrary::CellLibrary(const std::string& name)
    : name_(name),
      text_(liberty_text(name)),
      has_tables_(text_.find("cell_rise") != std::string::npos),
      can_time_(has_tables_ && find_program(kOpenSta.program)) {
  if (text_.find("area") == std::string::npos) {
    throw Error(name, ": not a Liberty file whose cells have an area");
  }
  identity_ = concat(content_hash(text_), kMappingScript, kTimingScript,
                     can_time_ ? tool_identity(kOpenSta) : "");
}

std::string CellLibrary::mapping_commands() const {
  return concat("; dfflibmap -liberty cells.lib; abc -liberty cells.lib",
                has_tables_ ? " -script map.abc" : "",
                "; opt_clean -purge; tee -q -a report.txt stat -liberty cells.lib");
}

void CellLibrary::write_files(const std::filesystem::path& folder) const {
  write_file(folder / "cells.lib", text_);
  write_file(folder / "map.abc", kMappingScript);
}

std::optional<double> CellLibrary::delay_of(const std::string& top,
                                            const std::filesystem::path& folder) const {
  write_file(
      folder / "time.tcl",
      concat("read_liberty cells.lib\nread_verilog gates.v\nlink_design ", top, kTimingScript));
  const std::string log = run_tool(kOpenSta, {"-no_splash", "-no_init", "-exit", "time.tcl"},
                                   {.folder = folder, .merge_errors = true})
                              .out;
  if (log.find("black box") != std::string::npos) return std::nullopt;
  constexpr std::string_view kMark = "worst slack ";
  for (const std::string_view line : split(log, '\n')) {
    if (line.starts_with("Error")) break;
    if (!line.starts_with(kMark)) continue;
    // A module whose outputs are constants has no path.
    const double slack = parse_real(line.substr(kMark.size())).value_or(0);
    return std::isfinite(slack) && slack < 0 ? -slack : 0;
  }
  throw Error(name_, ": OpenSTA gave no delay: ", log.substr(0, 1000));
}

}  // namespace mmalab::rtl
