#include "rtl/emit/exact_sums.h"

#include <algorithm>
#include <functional>

#include "model/netlist/builder.h"
#include "support/error.h"

namespace mmalab::rtl {
namespace {

// Whether the wire has one reader, and no NaN rule watches it.
bool serves_only(const Netlist& netlist, int node, int reader) {
  return readers_of(netlist, node) == std::vector(netlist.nodes[node].lanes, reader) &&
         std::ranges::count(netlist.watched, node, &Tap::node) == 0;
}

// The aligner in front of a rounder, if that rounds the exact sum of the aligner's inputs.
std::optional<int> exact_aligner_before(const NetlistBuilder& builder, int rounder) {
  const Netlist& netlist = builder.netlist();
  const Node& node = netlist.nodes[rounder];
  if (!std::holds_alternative<Rounder>(node.block) || node.lanes != 1) return std::nullopt;
  const int sum = node.inputs.front().node;
  const auto* adder = std::get_if<Adder>(&netlist.nodes[sum].block);
  if (adder == nullptr || adder->wraps() || !serves_only(netlist, sum, rounder))
    return std::nullopt;

  const Taps& aligned = netlist.nodes[sum].inputs;
  const int index = aligned.front().node;
  const auto& aligner = std::get<Aligner>(netlist.nodes[index].block);
  if (aligner.fixed_point || aligner.ones_complement || !serves_only(netlist, index, sum)) {
    return std::nullopt;
  }
  const int window = builder.exact_window(netlist.nodes[index].inputs, aligner.floor);
  for (int i = 0; i < std::ssize(aligned); ++i) {
    const AlignerLane& lane = aligner.lanes[i];
    if (aligned[i].lane != i || lane.kept_bits < window || lane.drop_beyond || lane.offset != 0) {
      return std::nullopt;
    }
  }
  return index;
}

bool is_lossless(const Multiplier& block) {
  return !block.is_truncated() && !block.infinite_from && !block.zero_below;
}

// Whether s * (x + y) is s * x + s * y for every value s of the node, special values included. A
// zero would give a zero sum another sign.
bool distributes(const Netlist& netlist, const Node& node, bool zero_has_sign) {
  if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
    const Format& format = decoder->format;
    return !format.is_signed && !format.has_infinity &&
           !(zero_has_sign && (format.has_zero || format.is_integer()));
  }
  const auto* multiplier = std::get_if<Multiplier>(&node.block);
  const auto is_decoded_scale = [&](Tap tap) {
    const Node& factor = netlist.nodes[tap.node];
    return factor.inputs.empty() && distributes(netlist, factor, zero_has_sign);
  };
  return multiplier != nullptr && is_lossless(*multiplier) &&
         std::ranges::all_of(node.inputs, is_decoded_scale);
}

// Builds one sum anew, behind the netlist's last node.
class Regrouping {
 public:
  Regrouping(const Netlist& netlist, int aligner, int rounder)
      : old_(netlist),
        builder_(netlist),
        aligner_(aligner),
        adder_(netlist.nodes[rounder].inputs.front().node),
        rounder_(std::get<Rounder>(netlist.nodes[rounder].block)),
        replaced_{aligner_, adder_} {
    for (const Tap term : old_.nodes[aligner].inputs) sort_in(term);
    is_one_group_ = groups_.size() == 1 && apart_.empty();
    Taps terms;
    for (const Group& group : groups_) terms.push_back(sum_of(group));
    terms.insert(terms.end(), apart_.begin(), apart_.end());
    total_ = is_one_group_ ? terms.front() : joined(terms);
  }

  const Netlist& netlist() const { return builder_.netlist(); }
  Tap total() const { return total_; }
  const std::vector<int>& replaced() const { return replaced_; }

  // Counts the bits that are shifted and added, and twice those that are normalised and rounded.
  bool is_narrower() const {
    const auto aligned_bits = [](const Node& node) {
      return std::holds_alternative<Aligner>(node.block) ? node.lanes * node.type.width() : 0;
    };
    int bits = 2 * builder_.type_of(total_).width();
    for (std::size_t i = old_.nodes.size(); i < netlist().nodes.size(); ++i) {
      bits += aligned_bits(netlist().nodes[i]);
    }
    return !groups_.empty() &&
           bits < aligned_bits(old_.nodes[aligner_]) + 2 * rounder_.input.width();
  }

 private:
  struct Group {
    std::optional<Tap> scale;
    std::string scaled_by;  // the multiplier that applied it
    Taps terms;
  };

  void sort_in(Tap term) {
    const Node& source = old_.nodes[term.node];
    if (source.lanes == 1 && (std::holds_alternative<Decoder>(source.block) ||
                              std::holds_alternative<Rounder>(source.block))) {
      apart_.push_back(term);
      return;
    }
    std::optional<Tap> scale;
    if (applies_shared_scales(term.node)) {
      const std::size_t x = 2 * static_cast<std::size_t>(term.lane);
      replaced_.push_back(term.node);
      scale = source.inputs[x + 1];
      term = source.inputs[x];
    }
    auto group = std::ranges::find(groups_, scale, &Group::scale);
    if (group == groups_.end()) group = groups_.insert(group, {scale, source.name});
    group->terms.push_back(term);
  }

  bool applies_shared_scales(int index) const {
    const Node& node = old_.nodes[index];
    const auto* multiplier = std::get_if<Multiplier>(&node.block);
    if (multiplier == nullptr || !is_lossless(*multiplier)) return false;
    const Node& scales = old_.nodes[node.inputs[1].node];
    for (std::size_t y = 1; y < node.inputs.size(); y += 2) {
      if (node.inputs[y].node != node.inputs[1].node) return false;
    }
    return scales.lanes < node.lanes && distributes(old_, scales, rounder_.signed_zero) &&
           serves_only(old_, index, aligner_);
  }

  // The last block of each kind keeps the model's name.
  std::string name_in_group(std::string name) const {
    if (is_one_group_) return name;
    name += "_fixed";
    const std::string stem = name;
    const std::vector<Node>& nodes = netlist().nodes;
    for (int i = 1; std::ranges::count(nodes, name, &Node::name) > 0; ++i) name = concat(stem, i);
    return name;
  }

  Tap sum_of(const Group& group) {
    const AlignerLane lane{.kept_bits = builder_.exact_fixed_window(group.terms)};
    const Aligner aligner{.lanes = std::vector(group.terms.size(), lane), .fixed_point = true};
    const Taps aligned =
        builder_.align(name_in_group(old_.nodes[aligner_].name), aligner, group.terms);
    const Tap sum = builder_.add(name_in_group(old_.nodes[adder_].name), adder(), aligned);
    if (!group.scale) return sum;
    return builder_.multiply(name_in_group(group.scaled_by), {}, {sum}, {*group.scale}).front();
  }

  // No term here is a zero with an exponent, so two of them need only a sticky bit.
  Tap joined(const Taps& terms) {
    const int whole = builder_.exact_window(terms);
    const int window = terms.size() == 2
                           ? std::min(whole, builder_.two_term_window(terms[0], terms[1], rounder_))
                           : whole;
    const Aligner aligner{std::vector(terms.size(), AlignerLane{.kept_bits = window}),
                          window < whole ? Rounding::kToOdd : Rounding::kTowardZero};
    const Taps aligned = builder_.align(old_.nodes[aligner_].name, aligner, terms);
    return builder_.add(old_.nodes[adder_].name, adder(), aligned);
  }

  Adder adder() const {
    const auto& own = std::get<Adder>(old_.nodes[adder_].block);
    return {.cancels_negative = own.cancels_negative, .from_zero = own.from_zero};
  }

  const Netlist& old_;
  NetlistBuilder builder_;
  int aligner_;
  int adder_;
  Rounder rounder_;
  std::vector<int> replaced_;
  std::vector<Group> groups_;
  Taps apart_;  // such as c
  bool is_one_group_ = false;
  Tap total_;
};

// Without the replaced nodes, and with each node after those that it reads.
Layout in_order(const Layout& layout, const std::vector<int>& replaced) {
  Layout ordered{layout.netlist};
  Netlist& netlist = ordered.netlist;
  netlist.nodes.clear();
  std::vector<int> place(layout.forms.size(), -1);
  const std::function<int(int)> place_of = [&](int index) {
    if (place[index] >= 0) return place[index];
    Node node = layout.netlist.nodes[index];
    for (Tap& input : node.inputs) input.node = place_of(input.node);
    netlist.nodes.push_back(std::move(node));
    ordered.forms.push_back(layout.forms[index]);
    return place[index] = static_cast<int>(ordered.forms.size()) - 1;
  };
  for (int i = 0; i < std::ssize(place); ++i) {
    if (std::ranges::count(replaced, i) == 0) place_of(i);
  }
  netlist.result.node = place[netlist.result.node];
  if (netlist.carried) netlist.carried->node = place[netlist.carried->node];
  for (Tap& tap : netlist.watched) tap.node = place[tap.node];
  return ordered;
}

std::optional<Regrouping> regrouping_before(const Netlist& netlist, int rounder) {
  if (!std::holds_alternative<Rounder>(netlist.nodes[rounder].block)) return std::nullopt;
  const auto aligner = exact_aligner_before(NetlistBuilder(netlist), rounder);
  if (!aligner) return std::nullopt;
  try {
    Regrouping regrouping(netlist, *aligner, rounder);
    if (regrouping.is_narrower()) return regrouping;
  } catch (const Error&) {
    return std::nullopt;  // a wire would be too wide
  }
  return std::nullopt;
}

}  // namespace

std::vector<int> readers_of(const Netlist& netlist, int node) {
  std::vector<int> readers;
  for (int i = 0; i < std::ssize(netlist.nodes); ++i) {
    readers.insert(readers.end(), std::ranges::count(netlist.nodes[i].inputs, node, &Tap::node), i);
  }
  if (netlist.result.node == node) readers.push_back(-1);
  if (netlist.carried && netlist.carried->node == node) readers.push_back(-1);
  return readers;
}

Layout with_regrouped_sums(const Netlist& netlist) {
  Layout layout{netlist};
  const int nodes = static_cast<int>(netlist.nodes.size());
  for (int i = 0; i < nodes; ++i) layout.forms.push_back({.original = i});
  std::vector<int> replaced;
  for (int i = 0; i < nodes; ++i) {
    const auto regrouping = regrouping_before(layout.netlist, i);
    if (!regrouping) continue;
    replaced.insert(replaced.end(), regrouping->replaced().begin(), regrouping->replaced().end());
    layout.netlist = regrouping->netlist();
    // Only an adder in fixed point heeds it.
    layout.forms.resize(layout.netlist.nodes.size(), {.has_bare_zero = true});
    Node& rounder = layout.netlist.nodes[i];
    rounder.inputs = {regrouping->total()};
    std::get<Rounder>(rounder.block).input = layout.netlist.type_of(regrouping->total());
  }
  return in_order(layout, replaced);
}

}  // namespace mmalab::rtl
