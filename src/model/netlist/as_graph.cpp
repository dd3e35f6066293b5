// Writes a netlist's nodes as blocks, each with the parameters that are not its defaults.
#include <algorithm>

#include "model/netlist/builder.h"
#include "model/netlist/graph_wiring.h"
#include "model/netlist/knobs.h"

namespace mmalab {
namespace {

class GraphWriter {
 public:
  GraphWriter(const Unit& unit, const Netlist& netlist) : unit_(unit), netlist_(netlist) {}

  Graph write() && {
    for (const Node& node : netlist_.nodes) {
      node_ = &node;
      block_ = name_of(node);
      if (!is_port_name(block_)) graph_.add_block(block_);
      std::visit([&](const auto& block) { put_block(block); }, node.block);
    }
    graph_.add_block(block_ = "d");
    put("encode", list_text({netlist_.result}));
    return std::move(graph_);
  }

 private:
  static std::string name_of(const Node& node) {
    const auto* decoder = std::get_if<Decoder>(&node.block);
    return decoder != nullptr ? port_name(decoder->port) : node.name;
  }

  void put(const char* parameter, const std::string& value, const std::string& by_default = "") {
    if (value != by_default) graph_.set(concat(block_, ".", parameter), value, formats_of(unit_));
  }
  void put_truth(const char* parameter, bool value, bool by_default = false) {
    if (value != by_default) put(parameter, value ? "true" : "false");
  }
  void put_number(const char* parameter, std::optional<int> value) {
    if (value) put(parameter, concat(*value));
  }

  // Runs of one node's lanes with one stride become ranges.
  std::vector<std::string> items_of(const std::vector<Tap>& taps) const {
    std::vector<std::string> items;
    for (std::size_t first = 0, end = 0; first < taps.size(); first = end) {
      const Node& node = netlist_.nodes[taps[first].node];
      const int start = taps[first].lane;
      const int stride = first + 1 < taps.size() ? taps[first + 1].lane - start : 0;
      for (end = first + 1; end < taps.size() && stride > 0; ++end) {
        if (taps[end] != Tap{taps[first].node, taps[end - 1].lane + stride}) break;
      }
      const int count = static_cast<int>(end - first);
      const std::string range = count == 1 ? concat(start)
                                           : concat(start, ":", taps[end - 1].lane + 1,
                                                    stride > 1 ? concat(":", stride) : "");
      items.push_back(name_of(node) + (count == node.lanes ? "" : "[" + range + "]"));
    }
    return items;
  }
  std::string list_text(const std::vector<Tap>& taps) const { return join(items_of(taps)); }

  // A factor whose wires each serve a run of lanes lists each once.
  std::vector<Tap> factor(std::size_t side, bool may_shorten) const {
    std::vector<Tap> taps;
    for (std::size_t i = side; i < node_->inputs.size(); i += 2) taps.push_back(node_->inputs[i]);
    std::vector<Tap> distinct = taps;
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    if (!may_shorten || taps.size() % distinct.size() != 0) return taps;
    for (std::size_t lane = 0; lane < taps.size(); ++lane) {
      if (taps[lane] != distinct[lane * distinct.size() / taps.size()]) return taps;
    }
    return distinct;
  }

  // The wirings of knobs use nothing that is not written here.
  void put_block(const Decoder& /*block*/) {}
  void put_block(const RunningSum& /*block*/) {}

  void put_block(const Multiplier& block) {
    put("multiply", concat(list_text(factor(0, false)), " * ", list_text(factor(1, true))));
    put_truth("normalise", block.normalise);
    put_number("infinite_from", block.infinite_from);
    put_number("zero_below", block.zero_below);
  }

  void put_block(const Aligner& block) {
    const std::vector<Tap>& inputs = node_->inputs;
    const auto is_like_first = [&](const AlignerLane& lane) {
      return lane.kept_bits == block.lanes.front().kept_bits && !lane.drop_beyond;
    };
    if (std::ranges::all_of(block.lanes, is_like_first)) {
      const NetlistBuilder widths(netlist_);
      const int exact = block.fixed_point ? widths.exact_fixed_window(inputs)
                                          : widths.exact_window(inputs, block.floor);
      put("align", list_text(inputs));
      const bool is_exact = block.frac_bits == exact && block.rounding == Rounding::kTowardZero;
      put("fraction_bits", is_exact ? "exact" : concat(block.frac_bits));
    } else {
      std::vector<std::string> items;
      std::vector<std::string> windows;
      std::vector<std::string> drops;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const AlignerLane& lane = block.lanes[i];
        items.push_back(list_text({inputs[i]}));
        windows.push_back(concat(lane.kept_bits));
        drops.push_back(lane.drop_beyond ? concat(*lane.drop_beyond) : "none");
      }
      put("align", join(items));
      put("fraction_bits", join(windows));
      put("drop_beyond", join(drops), join(std::vector<std::string>(inputs.size(), "none")));
    }
    put_truth("fixed_point", block.fixed_point);
    put_number("exponent_floor", block.floor);
    put("align_rounding", name_in(kRoundingNames, block.rounding), "rz");
  }

  void put_block(const Adder& block) {
    put("add", list_text(node_->inputs));
    put_number("carry_bits", block.carry_bits);
    put_truth("cancels_negative", block.cancels_negative, unit_.rounding == Rounding::kDown);
  }

  void put_block(const Rounder& block) {
    const Grid& grid = block.grid;
    const bool is_acc = grid == grid_of(unit_.acc, grid.frac_bits);
    const bool is_via = !is_acc && grid == grid_of(unit_.via);
    put("round", list_text(node_->inputs));
    put("to", is_via ? unit_.via.name : "acc");
    put("keep", concat(grid.frac_bits), concat((is_via ? unit_.via : unit_.acc).frac_bits));
    put_truth("unbounded", !is_acc && !is_via);
    put("rounding", name_in(kRoundingNames, block.mode), name_in(kRoundingNames, unit_.rounding));
    put("overflow", name_in(kOverflowNames, block.overflow),
        name_in(kOverflowNames, unit_.overflow));
    put_truth("flush", block.flush, unit_.flush_outputs);
    put_truth("signed_zero", block.signed_zero, unit_.signed_zero);
  }

  const Unit& unit_;
  const Netlist& netlist_;
  Graph graph_;
  const Node* node_ = nullptr;
  std::string block_;
};

}  // namespace

Unit as_graph(const Unit& unit) {
  if (unit.wiring == Wiring::kGraph) return unit;
  Unit wired = with_shared_knobs(unit, Wiring::kGraph);
  wired.graph = GraphWriter(unit, expand(unit)).write();
  if (unit.c && expand(chained(wired)) != expand(chained(unit))) {
    throw Error("with c = ", unit.c->name,
                " the first block has other windows than the later ones, ",
                "and a graph has one; write the graph without c, and then set c on it");
  }
  return wired;
}

}  // namespace mmalab
