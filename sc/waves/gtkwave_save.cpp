#include "sc/waves/gtkwave_save.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "sc/waves/vcd_recorder.h"
#include "support/text.h"

namespace mmalab::sc {
namespace {

using WaveSignals = std::vector<const WaveSignal*>;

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

// Of the part of its name that becomes groups. A tree's nodes stay in one list, level by level.
std::size_t scope_length(const WaveSignal& signal) {
  return std::min(signal.name.find(".level"), signal.name.rfind('.')) + 1;
}

std::string trace_lines(const WaveSignal& signal) {
  constexpr std::array<unsigned, 5> kFlagsOfRadix{kBinaryFlag, kHexFlag, kDecimalFlag, kSignedFlag,
                                                  kRealFlag};
  const char* colour = signal.name == "mismatch"                           ? "[color] 1\n"
                       : signal.name == "lost" || signal.name == "differs" ? "[color] 2\n"
                                                                           : "";
  std::string alias = concat(signal.lane < 0 ? "" : concat("lane", signal.lane, "_"),
                             signal.name.substr(scope_length(signal)));
  std::ranges::replace(alias, '.', '_');
  return concat(flags_line(kFlagsOfRadix[static_cast<int>(signal.radix)] | kRightJustifiedFlag),
                colour, "+{", alias, "} ", vcd_name(signal), "\n");
}

std::string group_lines(const std::string& title, bool is_open, const std::string& content) {
  return concat(
      flags_line(kBlankFlag | kGroupBeginFlag | (is_open ? 0 : kClosedFlag)), "-", title, "\n",
      content,
      flags_line(kBlankFlag | kGroupEndFlag | (is_open ? 0 : kClosedFlag | kCollapsedFlag)), "-",
      title, "\n");
}

// Closed groups within closed groups, each in the order of its first member.
class Fold {
 public:
  void add(std::span<const std::string> groups, const WaveSignal& signal) {
    if (groups.empty()) {
      lines_ += trace_lines(signal);
      return;
    }
    auto inner = std::ranges::find(inner_, groups.front(), &Fold::title_);
    if (inner == inner_.end()) {
      inner = inner_.emplace(inner);
      inner->title_ = groups.front();
    }
    inner->add(groups.subspan(1), signal);
  }

  std::string text() const {
    std::string all = lines_;
    for (const Fold& inner : inner_) all += group_lines(inner.title_, false, inner.text());
    return all;
  }

 private:
  std::string title_;
  std::string lines_;
  std::vector<Fold> inner_;
};

// A lane's own nets are grouped by name, so that one can be read down all the lanes. Those of its
// submodules follow the hierarchy.
std::vector<std::string> groups_of(const WaveSignal& signal) {
  const std::size_t length = scope_length(signal);
  if (length == 0) return signal.lane < 0 ? std::vector<std::string>{} : std::vector{signal.name};
  const std::string scope = signal.name.substr(0, length - 1);
  std::vector<std::string> groups;
  for (const std::string_view part : split(scope, '.')) groups.emplace_back(part);
  if (signal.lane >= 0) groups.insert(groups.begin() + 1, concat("lane", signal.lane));
  return groups;
}

std::string block_lines(const WaveSignals& signals) {
  std::string shown;
  Fold folded;
  for (const WaveSignal* signal : signals) {
    if (signal->is_folded) {
      folded.add(groups_of(*signal), *signal);
    } else {
      shown += trace_lines(*signal);
    }
  }
  const std::string& block = signals.front()->block;
  const std::string hidden = folded.text();
  if (shown.empty()) return group_lines(block, false, hidden);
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

std::string gtkwave_save_text(const std::string& stem, const std::vector<WaveSignal>& signals,
                              const std::vector<WaveMarker>& markers, std::uint64_t end_ns,
                              WaveFormat format) {
  // GTKWave takes a relative dumpfile from the working folder. Given two absolute paths, it finds
  // the pair wherever it has moved, so a made-up folder serves and no path of the user's is kept.
  std::string text =
      concat("[dumpfile] \"/waves/", stem, ".", name_in(kWaveFormatNames, format),
             "\"\n[savefile] \"/waves/", stem,
             ".gtkw\"\n[timestart] 0\n[size] 1500 1000\n[sst_width] 200\n",
             "[signals_width] 400\n*", zoom_for(end_ns), "e-2 ", markers.front().time_ns);
  for (std::size_t i = 0; i < kMostWaveVectors; ++i) {
    text += i < markers.size() ? concat(" ", markers[i].time_ns) : " -1";
  }
  text += "\n";
  for (std::size_t i = 0; i < markers.size(); ++i) {
    text += concat("[markername] ", static_cast<char>('A' + i), markers[i].label, "\n");
  }
  WaveSignals block;
  for (const WaveSignal& signal : signals) {
    if (!block.empty() && block.front()->block != signal.block) {
      text += block_lines(block);
      block.clear();
    }
    block.push_back(&signal);
  }
  return text + block_lines(block);
}

}  // namespace mmalab::sc
