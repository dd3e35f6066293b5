#include "vectors/stimulus/landmarks.h"

#include <algorithm>

namespace mmalab {
namespace {

template <typename Value>
void add_once(std::vector<Value>& values, const Value& value) {
  if (std::ranges::count(values, value) == 0) values.push_back(value);
}

bool is_to_nearest(Rounding mode) {
  return mode == Rounding::kNearestEven || mode == Rounding::kNearestAway;
}

void note_mode(Rounding mode, Landmarks& marks) {
  (is_to_nearest(mode) ? marks.rounds_to_nearest : marks.rounds_otherwise) = true;
}

void note_aligner(const Netlist& netlist, const Node& node, const Aligner& block,
                  Landmarks& marks) {
  const bool is_sticky = block.rounding == Rounding::kToOdd;
  const bool reads_products = std::ranges::any_of(node.inputs, [&](Tap tap) {
    return std::holds_alternative<Multiplier>(netlist.nodes[tap.node].block);
  });
  // The guard and sticky bits of a correctly rounded addition are no edge of their own.
  if (is_sticky && node.lanes == 2 && marks.result_bits &&
      block.frac_bits >= *marks.result_bits + 3) {
    return;
  }
  std::vector<int>& windows = reads_products ? marks.first_windows : marks.later_windows;
  std::vector<int> offsets;
  for (const AlignerLane& lane : block.lanes) add_once(offsets, lane.offset);
  for (int i = 0; i < node.lanes && offsets.size() > 1; ++i) {
    if (&netlist.nodes[node.inputs[i].node] != netlist.decoder_of(Port::kC)) continue;
    marks.window_under_c = block.frac_bits - block.lanes[i].offset;
  }
  for (const AlignerLane& lane : block.lanes) {
    if (lane.drop_beyond) add_once(marks.later_windows, *lane.drop_beyond);
    const int lowest_bit = lane.input.min_exponent - lane.input.frac_bits;
    if (node.type.max_exponent - lane.kept_bits <= lowest_bit && !block.ones_complement) continue;
    const int reach = std::max(lane.kept_bits - (is_sticky ? 1 : 0), 0);
    if (block.fixed_point) note_mode(block.rounding, marks);
    if (block.fixed_point || block.floor) add_once(marks.floors, {block.floor.value_or(0), reach});
    if (block.fixed_point) continue;
    // The largest term may be on any lane.
    for (const int offset : offsets) add_once(windows, std::max(reach - offset, 0));
  }
}

void note_rounder(const Rounder& block, Landmarks& marks) {
  const Grid& grid = block.grid;
  if (block.flush) add_once(marks.flush_levels, grid.min_exponent);
  if (block.input.width() <= grid.frac_bits + 1 && block.input.int_bits == 1) return;
  if (grid.frac_bits != marks.result_bits) add_once(marks.later_windows, grid.frac_bits);
  if (grid.frac_bits <= marks.result_bits) {
    note_mode(block.mode, marks);
  } else if (is_to_nearest(block.mode)) {
    marks.inner_bits = grid.frac_bits;
  }
}

}  // namespace

Landmarks landmarks_of(const Netlist& netlist) {
  Landmarks marks;
  if (!netlist.encoder.format.is_integer()) marks.result_bits = netlist.encoder.input.frac_bits;
  for (const Node& node : netlist.nodes) {
    if (const auto* aligner = std::get_if<Aligner>(&node.block)) {
      note_aligner(netlist, node, *aligner, marks);
    } else if (const auto* rounder = std::get_if<Rounder>(&node.block)) {
      note_rounder(*rounder, marks);
    }
  }
  return marks;
}

}  // namespace mmalab
