#include "vectors/explain/diagram.h"

#include <map>
#include <set>
#include <utility>

#include "support/layout.h"
#include "vectors/explain/describe.h"

namespace mmalab {
namespace {

// Each node's output runs down a track of its own until its last reader.
class Tracks {
 public:
  explicit Tracks(const Netlist& netlist) : last_reader_(netlist.nodes.size()) {
    for (std::size_t n = 0; n < netlist.nodes.size(); ++n) {
      for (const Tap tap : netlist.nodes[n].inputs) last_reader_[tap.node] = static_cast<int>(n);
    }
    last_reader_[netlist.result.node] = static_cast<int>(netlist.nodes.size());
  }

  // For each node in turn, and then for the encoder.
  std::string line_of(int node, const std::vector<Tap>& inputs) {
    std::set<int> sources;
    for (const Tap tap : inputs) sources.insert(tap.node);
    std::string line(2 * tracks_.size() + 1, ' ');
    std::vector<std::size_t> joints;
    std::optional<std::size_t> own;
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      if (tracks_[i] != kFree) line[2 * i] = '|';
      if (!sources.contains(tracks_[i])) continue;
      joints.push_back(2 * i);
      const bool ends = last_reader_[tracks_[i]] == node;
      line[2 * i] = ends ? '\'' : '+';
      if (ends) tracks_[i] = kFree;
      if (ends && !own) own = i;
    }
    const std::size_t track = own.value_or(std::ranges::find(tracks_, kFree) - tracks_.begin());
    tracks_.resize(std::max(tracks_.size(), track + 1));
    tracks_[track] = node;
    line[2 * track] = 'o';
    joints.push_back(2 * track);
    const auto [left, right] = std::ranges::minmax(joints);
    std::replace(line.begin() + left, line.begin() + right, ' ', '-');
    return line.erase(line.find_last_not_of(' ') + 1);
  }

 private:
  static constexpr int kFree = -1;

  std::vector<int> last_reader_;
  std::vector<int> tracks_;
};

std::string sources_text(const Netlist& netlist, const Node& node) {
  std::map<int, std::set<int>> lanes;
  for (const Tap tap : node.inputs) lanes[tap.node].insert(tap.lane);
  std::vector<std::string> sources;
  for (const auto& [index, read] : lanes) {
    const Node& source = netlist.nodes[index];
    const bool is_whole = std::cmp_equal(read.size(), source.lanes);
    sources.push_back(
        concat(source.name, is_whole ? "" : "[" + ranges_text({read.begin(), read.end()}) + "]"));
  }
  return join(sources);
}

}  // namespace

std::string diagram_text(const Netlist& netlist) {
  Tracks tracks(netlist);
  std::vector<TextRow> rows;
  for (const Node& node : netlist.nodes) {
    std::string summary = block_summary(node);
    if (std::holds_alternative<RunningSum>(node.block)) {
      summary +=
          concat("; it is ", tap_name(netlist, netlist.carried.value()), " of the block before");
    }
    rows.push_back(
        {tracks.line_of(static_cast<int>(rows.size()), node.inputs), node.name, summary});
  }
  const std::string last = tracks.line_of(static_cast<int>(rows.size()), {netlist.result});
  const std::size_t rules = netlist.encoder.nan_rules.size();
  const Format& format = netlist.encoder.format;
  const char* range = netlist.encoder.saturate ? ", clamped" : ", wrapped";
  rows.push_back({last, "encode",
                  concat(format.name, format.is_integer() ? range : "",
                         rules > 0 ? concat(", ", count_text(rules, "rule"), " for NaN") : "")});
  return columns_text({}, rows, "l");
}

std::string wires_text(const Netlist& netlist) {
  std::vector<TextRow> rows;
  for (const Node& node : netlist.nodes) {
    const WireType& type = node.type;
    rows.push_back({node.name, concat(node.lanes), concat(type.int_bits), concat(type.frac_bits),
                    concat(type.min_exponent, " to ", type.max_exponent),
                    sources_text(netlist, node)});
  }
  return columns_text({"block", "lanes", "integer", "fraction", "exponents", "reads"}, rows,
                      "lrrrrl");
}

}  // namespace mmalab
