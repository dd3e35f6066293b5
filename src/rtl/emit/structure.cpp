#include "rtl/emit/structure.h"

#include "rtl/emit/verilog_text.h"

namespace mmalab::rtl {
namespace {

Instance max_exponent_instance(const Netlist& netlist, const Node& node, const Aligner& block) {
  const Cell cell = max_exponent_cell(block);
  const int bits = exponent_bits(cell.inputs.front().type);
  std::vector<std::string> lanes;
  for (const Tap tap : node.inputs) {
    const std::string term = signal_name(netlist, tap);
    const bool is_narrower = exponent_bits(netlist.type_of(tap)) < bits;
    lanes.push_back(is_narrower ? concat(bits, "'($signed(", term, ".exponent))")
                                : term + ".exponent");
    lanes.push_back(term + ".has_exponent");
  }
  const std::string signal = node.name + "_max_exponent";
  return {"u_" + signal, cell, {packed_lanes(lanes)}, signal};
}

Instance lane_instance(const Netlist& netlist, Tap tap) {
  const Node& node = netlist.nodes[tap.node];
  const int lane = tap.lane;
  const auto input = [&](int i) { return signal_name(netlist, node.inputs[i]); };
  const std::string signal = signal_name(netlist, tap);
  const auto instance = [&](Cell cell, std::vector<std::string> inputs) {
    return Instance{"u_" + signal, std::move(cell), std::move(inputs), signal};
  };
  if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
    return instance(decoder_cell(*decoder),
                    {lane_of(port_name(decoder->port) + "_i", lane, decoder->format.bits())});
  }
  if (const auto* multiplier = std::get_if<Multiplier>(&node.block)) {
    return instance(multiplier_cell(*multiplier), {input(2 * lane), input(2 * lane + 1)});
  }
  if (const auto* aligner = std::get_if<Aligner>(&node.block)) {
    return instance(aligner_cell(*aligner, aligner->lanes[lane]),
                    {input(lane), node.name + "_max_exponent"});
  }
  if (const auto* adder = std::get_if<Adder>(&node.block)) {
    std::vector<std::string> terms(adder->terms);
    for (int i = 0; i < adder->terms; ++i) terms[i] = input(i);
    return instance(adder_cell(*adder), {packed_lanes(terms)});
  }
  const auto& rounder = std::get<Rounder>(node.block);
  return instance(
      rounder_cell(rounder),
      {input(lane), is_stochastic(rounder.mode)
                        ? lane_of("random_i", rounder.first_random + lane, rounder.random_bits)
                        : "1'b0"});
}

}  // namespace

std::vector<BlockInstances> instantiate(const Netlist& netlist) {
  std::vector<BlockInstances> blocks;
  for (const Node& node : netlist.nodes) {
    BlockInstances block{node.name};
    if (const auto* aligner = std::get_if<Aligner>(&node.block)) {
      block.instances.push_back(max_exponent_instance(netlist, node, *aligner));
    }
    for (int lane = 0; lane < node.lanes; ++lane) {
      block.instances.push_back(lane_instance(netlist, {static_cast<int>(blocks.size()), lane}));
    }
    for (const Tap tap : node.inputs) block.sources.push_back(tap.node);
    blocks.push_back(std::move(block));
  }
  const Instance encoder{
      "u_encode", encoder_cell(netlist.encoder), {signal_name(netlist, netlist.result)}, "d_o"};
  blocks.push_back({"encode", {encoder}, {netlist.result.node}});
  return blocks;
}

std::string signal_name(const Netlist& netlist, Tap tap) {
  const Node& node = netlist.nodes[tap.node];
  return node.lanes == 1 ? node.name : concat(node.name, "_lane", tap.lane);
}

std::vector<CellPort> input_ports(const Netlist& netlist) {
  std::vector<CellPort> ports;
  for (int i = 0; i < kPorts; ++i) {
    const auto port = static_cast<Port>(i);
    if (const Node* node = netlist.decoder_of(port)) {
      const int bits = std::get<Decoder>(node->block).format.bits();
      ports.push_back(bits_port(port_name(port) + "_i", bits, node->lanes));
    }
  }
  if (netlist.random_inputs > 0) {
    ports.push_back(bits_port("random_i", netlist.random_bits, netlist.random_inputs));
  }
  return ports;
}

CellPort output_port(const Netlist& netlist) {
  return bits_port("d_o", netlist.encoder.format.bits());
}

void flatten_inputs(const BlockInputs& inputs, std::uint64_t* words) {
  for (const auto& codes : inputs.ports) words = std::copy(codes.begin(), codes.end(), words);
  std::copy(inputs.random.begin(), inputs.random.end(), words);
}

int block_depth(const Unit& unit) {
  return std::min(unit.n_fma, unit.k.value_or(unit.n_fma));
}

}  // namespace mmalab::rtl
