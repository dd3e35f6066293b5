#include "rtl/emit/layout.h"

#include <algorithm>

#include "rtl/emit/exact_sums.h"

namespace mmalab::rtl {
namespace {

bool is_lossless_fixed_point(const Node& node) {
  const auto* aligner = std::get_if<Aligner>(&node.block);
  return aligner != nullptr && aligner->fixed_point && !aligner->ones_complement &&
         std::ranges::all_of(aligner->lanes, [](const AlignerLane& lane) {
           return !lane.drop_beyond &&
                  lane.kept_bits >= lane.input.frac_bits - lane.input.min_exponent;
         });
}

bool is_born_in_twos(const Netlist& netlist, const Node& node) {
  if (const auto* decoder = std::get_if<Decoder>(&node.block)) return decoder->format.is_integer();
  return std::holds_alternative<Adder>(node.block) &&
         is_lossless_fixed_point(netlist.nodes[node.inputs.front().node]);
}

bool stays_in_twos(const Netlist& netlist, int index) {
  if (netlist.carried && netlist.carried->node == index) return false;
  return std::ranges::all_of(readers_of(netlist, index), [&](int reader) {
    return reader < 0 ? netlist.encoder.format.is_integer()
                      : is_lossless_fixed_point(netlist.nodes[reader]);
  });
}

}  // namespace

Layout lay_out(const Netlist& netlist) {
  Layout layout = with_regrouped_sums(netlist);
  for (int i = 0; i < std::ssize(layout.forms); ++i) {
    const Node& node = layout.netlist.nodes[i];
    layout.forms[i].is_twos =
        is_lossless_fixed_point(node) ||
        (is_born_in_twos(layout.netlist, node) && stays_in_twos(layout.netlist, i));
  }
  return layout;
}

}  // namespace mmalab::rtl
