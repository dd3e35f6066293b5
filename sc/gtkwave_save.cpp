#include "sc/gtkwave_save.h"

#include <algorithm>
#include <cmath>

#include "sc/vcd_recorder.h"
#include "sc/waves.h"
#include "support/text.h"

namespace mmalab::sc {
namespace {

using Probes = std::vector<const Probe*>;

// GTKWave's trace flags.
constexpr unsigned kHexFlag = 0x2;
constexpr unsigned kDecimalFlag = 0x4;
constexpr unsigned kBinaryFlag = 0x8;
constexpr unsigned kRightJustifiedFlag = 0x20;
constexpr unsigned kBlankFlag = 0x200;
constexpr unsigned kSignedFlag = 0x400;
constexpr unsigned kCollapsedFlag = 0x1000;
constexpr unsigned kRealFlag = 0x40000;
constexpr unsigned kClosedFlag = 0x400000;
constexpr unsigned kGroupBeginFlag = 0x800000;
constexpr unsigned kGroupEndFlag = 0x1000000;

std::string flags_line(unsigned flags) {
  return concat("@", to_hex(flags, bit_length(flags)), "\n");
}

std::string trace_lines(const Probe& probe) {
  constexpr std::array<unsigned, 5> kFlagsOfRadix{kBinaryFlag, kHexFlag, kDecimalFlag, kSignedFlag,
                                                  kRealFlag};
  const char* colour = probe.name == "mismatch"                          ? "[color] 1\n"
                       : probe.name == "lost" || probe.name == "differs" ? "[color] 2\n"
                                                                         : "";
  const std::string alias =
      concat(probe.lane < 0 ? "" : concat("lane", probe.lane, "_"), probe.name);
  return concat(flags_line(kFlagsOfRadix[static_cast<int>(probe.radix)] | kRightJustifiedFlag),
                colour, "+{", alias, "} ", vcd_name(probe), "\n");
}

std::string group_lines(const std::string& title, bool is_open, const std::string& content) {
  return concat(
      flags_line(kBlankFlag | kGroupBeginFlag | (is_open ? 0 : kClosedFlag)), "-", title, "\n",
      content,
      flags_line(kBlankFlag | kGroupEndFlag | (is_open ? 0 : kClosedFlag | kCollapsedFlag)), "-",
      title, "\n");
}

// What a reader looks at first is in view, and the rest is in a closed group. The lanes are grouped
// by field, so that one field can be read down all of them.
std::string block_lines(const Probes& probes) {
  std::string shown;
  std::string hidden;
  std::vector<std::string> fields;
  for (const Probe* probe : probes) {
    const std::string& name = probe->name;
    if (probe->lane < 0) {
      const bool is_detail = name == "kind" || name == "negative" || name == "has_exponent";
      (is_detail ? hidden : shown) += trace_lines(*probe);
    } else if (std::find(fields.begin(), fields.end(), name) == fields.end()) {
      fields.push_back(name);
    }
  }
  for (const std::string& field : fields) {
    std::string lanes;
    for (const Probe* probe : probes) {
      if (probe->lane >= 0 && probe->name == field) lanes += trace_lines(*probe);
    }
    (field == "lost" ? shown : hidden) +=
        field == "lost" ? lanes : group_lines(field, false, lanes);
  }
  const std::string& block = probes.front()->block;
  if (shown.empty() || block.find("decode") != std::string::npos) {
    return group_lines(block, false, shown + hidden);
  }
  return group_lines(block, true,
                     shown + (hidden.empty() ? "" : group_lines("more", false, hidden)));
}

// In hundredths. GTKWave shows 200 * 2^zoom pixels for each unit of time.
int zoom_for(std::uint64_t end_ns) {
  constexpr double kBlocksInView = 6;
  const double shown_ns = std::min(static_cast<double>(end_ns), 10 * kBlocksInView);
  return static_cast<int>(std::floor(std::log2(1050 / shown_ns / 200) * 100));
}

}  // namespace

std::string gtkwave_save_text(const std::string& stem, const std::vector<Probe>& probes,
                              const std::vector<WaveMarker>& markers, std::uint64_t end_ns) {
  // GTKWave takes a relative dumpfile from the working folder. Given two absolute paths, it finds
  // the pair wherever it has moved, so a made-up folder serves and no path of the user's is kept.
  std::string text =
      concat("[dumpfile] \"/waves/", stem, ".vcd\"\n[savefile] \"/waves/", stem,
             ".gtkw\"\n[timestart] 0\n[size] 1500 1000\n[sst_width] 200\n",
             "[signals_width] 400\n*", zoom_for(end_ns), "e-2 ", markers.front().time_ns);
  for (std::size_t i = 0; i < kMostWaveVectors; ++i) {
    text += i < markers.size() ? concat(" ", markers[i].time_ns) : " -1";
  }
  text += "\n";
  for (std::size_t i = 0; i < markers.size(); ++i) {
    text += concat("[markername] ", static_cast<char>('A' + i), markers[i].label, "\n");
  }
  Probes block;
  for (const Probe& probe : probes) {
    if (!block.empty() && block.front()->block != probe.block) {
      text += block_lines(block);
      block.clear();
    }
    block.push_back(&probe);
  }
  return text + block_lines(block);
}

}  // namespace mmalab::sc
