#include "model/netlist/builder.h"

#include <climits>

namespace mmalab {

Taps NetlistBuilder::append(Node node) {
  if (node.type.width() > kWidestWire) {
    throw Error("the design is too wide: ", node.name, " needs ", node.type.width(),
                " bits, and the limit is ", kWidestWire);
  }
  constexpr int kFarthestExponent = 1 << 24;
  if (std::max(node.type.max_exponent, -node.type.min_exponent) > kFarthestExponent) {
    throw Error("the design is too wide: the exponents of ", node.name, " go beyond ",
                kFarthestExponent);
  }
  Taps outputs;
  for (int lane = 0; lane < node.lanes; ++lane) {
    outputs.push_back({static_cast<int>(netlist_.nodes.size()), lane});
  }
  netlist_.nodes.push_back(std::move(node));
  return outputs;
}

Taps NetlistBuilder::decode(Decoder block, int lanes) {
  return append({"decode_" + port_name(block.port), block, {}, lanes, decoded_type(block.format)});
}

Taps NetlistBuilder::multiply(const std::string& name, Multiplier block, const Taps& x,
                              const Taps& y) {
  block.x = type_of(x.front());
  block.y = type_of(y.front());
  Taps inputs;
  for (std::size_t i = 0; i < x.size(); ++i) inputs.insert(inputs.end(), {x[i], y[i]});
  return append({name, block, inputs, static_cast<int>(x.size()), block.output_type()});
}

Taps NetlistBuilder::align(const std::string& name, Aligner block, const Taps& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    block.lanes[i].input = type_of(inputs[i]);
    block.frac_bits = std::max(block.frac_bits, block.lanes[i].kept_bits);
  }
  return append({name, block, inputs, static_cast<int>(inputs.size()), block.output_type()});
}

Tap NetlistBuilder::add(const std::string& name, Adder block, const Taps& aligned) {
  block.input = type_of(aligned.front());
  block.terms = static_cast<int>(aligned.size());
  return append({name, block, aligned, 1, block.output_type()}).front();
}

Taps NetlistBuilder::round(const std::string& name, Rounder block, const Taps& inputs) {
  const int lanes = static_cast<int>(inputs.size());
  block.input = type_of(inputs.front());
  if (!block.flush) block.tininess = Tininess::kOnGrid;
  if (is_stochastic(block.mode)) {
    block.first_random = netlist_.random_inputs;
    netlist_.random_inputs += lanes;
    netlist_.random_bits = block.random_bits;
  }
  return append({name, block, inputs, lanes, block.grid.type()});
}

Tap NetlistBuilder::running_sum(const std::string& name, const WireType& carried,
                                std::optional<Tap> start) {
  const RunningSum block{start ? std::optional(type_of(*start)) : std::nullopt, carried};
  Node node{name, block, {}, 1, block.output_type()};
  if (start) node.inputs.push_back(*start);
  return append(std::move(node)).front();
}

Netlist NetlistBuilder::finish(Encoder encoder, Tap result) {
  encoder.input = type_of(result);
  netlist_.encoder = std::move(encoder);
  netlist_.result = result;
  return std::move(netlist_);
}

int NetlistBuilder::exact_window(const Taps& inputs, std::optional<int> floor) const {
  int top = floor.value_or(INT_MIN);
  int lowest_bit = INT_MAX;
  for (const Tap input : inputs) {
    const WireType& type = type_of(input);
    top = std::max(top, type.max_exponent);
    lowest_bit = std::min(lowest_bit, type.min_exponent - type.frac_bits);
  }
  return top - lowest_bit;
}

int NetlistBuilder::exact_fixed_window(const Taps& inputs) const {
  int window = 0;
  for (const Tap input : inputs) {
    window = std::max(window, type_of(input).frac_bits - type_of(input).min_exponent);
  }
  return window;
}

int NetlistBuilder::two_term_window(Tap x, Tap y, const Rounder& rounder) const {
  const auto when_larger = [&](Tap larger, Tap smaller) {
    const Node& source = netlist_.nodes[larger.node];
    const WireType& other = type_of(smaller);
    // A decoded or rounded term has leading zeros only at its least exponent. If the grid ends
    // there too, they do not move the rounding point.
    const bool is_normalised = (std::holds_alternative<Decoder>(source.block) ||
                                std::holds_alternative<Rounder>(source.block)) &&
                               source.type.min_exponent == rounder.grid.min_exponent;
    const auto* multiplier = std::get_if<Multiplier>(&source.block);
    const bool has_leading_one = is_normalised || (multiplier != nullptr && multiplier->normalise);
    const int leading_zeros = has_leading_one ? 0 : source.type.frac_bits;
    constexpr int kGuardRoundSticky = 3;
    return std::max({
        source.type.frac_bits + 1,      // the larger term stays clear of the sticky bit
        leading_zeros + other.width(),  // a term that loses bits cancels at most one leading bit
        leading_zeros + rounder.grid.frac_bits + kGuardRoundSticky + rounder.random_bits,
    });
  };
  return std::max(when_larger(x, y), when_larger(y, x));
}

}  // namespace mmalab
