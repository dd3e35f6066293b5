#include "fast/operand_rules.h"

#include "model/blocks/holds.h"

namespace mmalab {
namespace {

// Whether the node gives every lane of a decoder its own value again, in another format.
bool converts_exactly(const Unit& unit, const Node& node, int decoder, const Format& from) {
  const auto* rounder = std::get_if<Rounder>(&node.block);
  if (rounder == nullptr || from.is_integer() || node.lanes != unit.n_fma) return false;
  for (int lane = 0; lane < node.lanes; ++lane) {
    if (node.inputs[lane] != Tap{decoder, lane}) return false;
  }
  const auto is_into = [&](const Format& to) {
    return !to.is_integer() && to.is_signed && fits_double(to) && holds_values_of(to, from) &&
           *rounder == Rounder{.input = rounder->input, .grid = grid_of(to), .signed_zero = true};
  };
  return is_into(unit.via) || std::ranges::any_of(common_formats(), is_into);
}

// Whether the lanes of each plain product a * b are read only to be multiplied by their own scales.
bool only_scales_products(const Unit& unit, const Netlist& netlist, const OperandRules& rules) {
  const auto plain_pair = [&](Tap tap, Port first, Port second) -> std::optional<int> {
    const Node& node = netlist.nodes[tap.node];
    const auto* multiplier = std::get_if<Multiplier>(&node.block);
    if (multiplier == nullptr || *multiplier != Multiplier{multiplier->x, multiplier->y}) return {};
    return rules.lane_of_pair(node.inputs[2 * tap.lane], node.inputs[2 * tap.lane + 1], first,
                              second);
  };
  const auto scale_lane = [&](Tap tap) {
    if (unit.scale->operands == Scaled::kBoth) return plain_pair(tap, Port::kScaleA, Port::kScaleB);
    const int scales = std::max(rules.node(Port::kScaleA), rules.node(Port::kScaleB));
    return tap.node == scales ? std::optional(tap.lane) : std::nullopt;
  };
  for (const Node& node : netlist.nodes) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Node& from = netlist.nodes[node.inputs[i].node];
      if (!std::holds_alternative<Multiplier>(from.block)) continue;
      const int source = from.inputs[2 * node.inputs[i].lane].node;
      if (source != rules.node(Port::kA) && source != rules.node(Port::kB)) continue;
      const auto lane = plain_pair(node.inputs[i], Port::kA, Port::kB);
      if (!lane || !std::holds_alternative<Multiplier>(node.block) ||
          scale_lane(node.inputs[i ^ 1]) != *lane / unit.scale->lanes) {
        return false;
      }
    }
  }
  return true;
}

// Whether doubles hold every product of a value and a scale.
bool folds_exactly(const WireType& value, const WireType& scale) {
  const WireType product = Multiplier{value, scale}.output_type();
  return product.width() <= 53 && is_safe_exponent(product.min_exponent - product.frac_bits) &&
         is_safe_exponent(product.max_exponent + product.int_bits);
}

}  // namespace

std::optional<int> OperandRules::lane_of_pair(Tap x, Tap y, Port first, Port second) const {
  if (x.node != node(first)) std::swap(x, y);
  if (x.node != node(first) || y != Tap{node(second), x.lane}) return std::nullopt;
  return x.lane;
}

std::optional<OperandRules> operand_rules(const Unit& unit, const Netlist& netlist) {
  for (const Format* format : {&unit.a, &unit.b, &unit.acc, &unit.c_format()}) {
    if (!fits_double(*format)) return std::nullopt;
  }
  OperandRules rules;
  rules.nodes.fill(-1);
  for (int n = 0; n < std::ssize(netlist.nodes); ++n) {
    const auto* decoder = std::get_if<Decoder>(&netlist.nodes[n].block);
    if (decoder == nullptr) continue;
    const int port = static_cast<int>(decoder->port);
    rules.nodes[port] = n;
    rules.flushes[port] = decoder->flush;
    if (decoder->port != Port::kA && decoder->port != Port::kB) continue;
    for (int later = n + 1; later < std::ssize(netlist.nodes); ++later) {
      if (converts_exactly(unit, netlist.nodes[later], n, decoder->format))
        rules.nodes[port] = later;
    }
  }
  if (rules.node(Port::kA) < 0 || rules.node(Port::kB) < 0) return std::nullopt;
  const WireType& a = netlist.nodes[rules.node(Port::kA)].type;
  const WireType& b = netlist.nodes[rules.node(Port::kB)].type;
  rules.a = weights_of(a);
  rules.b = weights_of(b);
  if (!unit.scale) return rules;

  if (!fits_double(unit.scale->format)) return std::nullopt;
  const WireType scale = decoded_type(unit.scale->format);
  rules.scale = weights_of(scale);
  rules.folds_scales = folds_exactly(a, scale) && folds_exactly(b, scale) &&
                       only_scales_products(unit, netlist, rules);
  return rules;
}

}  // namespace mmalab
