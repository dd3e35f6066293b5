#include "rtl/emit/structure.h"

#include "rtl/emit/verilog_text.h"

namespace mmalab::rtl {
namespace {

// The adders of the lanes that have an offset, and then the maximum tree.
std::vector<Instance> max_exponent_instances(const Netlist& netlist, const Node& node,
                                             const Aligner& block) {
  const Cell cell = max_exponent_cell(block);
  const int bits = exponent_bits(cell.inputs.front().type);
  const std::string signal = node.name + "_max_exponent";
  std::vector<Instance> instances;
  std::vector<std::string> lanes;
  for (int i = 0; i < node.lanes; ++i) {
    const std::string term = signal_name(netlist, node.inputs[i]);
    std::string exponent = term + ".exponent";
    std::string has_exponent = term + ".has_exponent";
    int own_bits = exponent_bits(block.lanes[i].input);
    if (block.lanes[i].offset != 0) {
      const std::string sum = concat(signal, "_lane", i);
      instances.push_back(
          {"u_" + sum, offset_cell(block.lanes[i]), {packed_lanes({exponent, has_exponent})}, sum});
      own_bits = exponent_bits(instances.back().cell.output.type);
      exponent = lane_of(sum, 0, own_bits);
      has_exponent = concat(sum, "[", own_bits, "]");
    }
    lanes.push_back(own_bits < bits ? concat(bits, "'($signed(", exponent, "))") : exponent);
    lanes.push_back(has_exponent);
  }
  instances.push_back({"u_" + signal, cell, {packed_lanes(lanes)}, signal, 1});
  return instances;
}

bool has_special_values(const Node& node) {
  if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
    return decoder->format.has_infinity || decoder->format.has_nan();
  }
  const auto* multiplier = std::get_if<Multiplier>(&node.block);
  return multiplier != nullptr ? multiplier->infinite_from.has_value()
                               : std::holds_alternative<Rounder>(node.block);
}

// The encoder, and then its NaN rules from the last to the first, each of which may replace d.
BlockInstances encoder_instances(const Layout& layout) {
  const Netlist& netlist = layout.netlist;
  const Encoder& encoder = netlist.encoder;
  const std::string result = signal_name(netlist, netlist.result);
  const auto code_before = [](std::size_t rules) {
    return rules == 0 ? "d_o" : concat("encode_code", rules);
  };
  const bool has_specials = std::ranges::any_of(netlist.nodes, has_special_values);
  const Cell cell = layout.forms[netlist.result.node].is_twos
                        ? twos_encoder_cell(encoder, has_specials)
                        : encoder_cell(encoder, has_specials);
  BlockInstances block{"encode",
                       {{"u_encode", cell, {result}, code_before(encoder.nan_rules.size())}},
                       {netlist.result.node}};
  std::size_t end = netlist.watched.size();
  for (std::size_t r = encoder.nan_rules.size(); r-- > 0;) {
    const NanRule& rule = encoder.nan_rules[r];
    std::vector<std::string> flags;
    for (std::size_t i = end - rule.terms; i < end; ++i) {
      const std::string term = signal_name(netlist, netlist.watched[i]);
      flags.insert(flags.end(), {term + ".negative", term + ".kind"});
      block.sources.push_back(netlist.watched[i].node);
    }
    end -= rule.terms;
    block.instances.push_back({concat("u_encode_rule", r),
                               nan_rule_cell(encoder, rule),
                               {packed_lanes(flags), result + ".kind == mma_pkg::Nan",
                                rule.passes_c ? "c_i" : "'0", code_before(r + 1)},
                               code_before(r),
                               static_cast<int>(block.instances.size())});
  }
  return block;
}

Instance lane_instance(const Layout& layout, Tap tap) {
  const Netlist& netlist = layout.netlist;
  const NodeForm& form = layout.forms[tap.node];
  const Node& node = netlist.nodes[tap.node];
  const int lane = tap.lane;
  const auto input = [&](int i) { return signal_name(netlist, node.inputs[i]); };
  const auto is_twos = [&](int i) { return layout.forms[node.inputs[i].node].is_twos; };
  const std::string signal = signal_name(netlist, tap);
  const auto instance = [&](Cell cell, std::vector<std::string> inputs) {
    return Instance{"u_" + signal, std::move(cell), std::move(inputs), signal, 2};
  };
  if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
    return instance(form.is_twos ? twos_decoder_cell(*decoder) : decoder_cell(*decoder),
                    {lane_of(port_name(decoder->port) + "_i", lane, decoder->format.bits())});
  }
  if (const auto* multiplier = std::get_if<Multiplier>(&node.block)) {
    return instance(multiplier_cell(*multiplier), {input(2 * lane), input(2 * lane + 1)});
  }
  if (const auto* aligner = std::get_if<Aligner>(&node.block)) {
    std::vector<std::string> inputs{input(lane), node.name + "_max_exponent"};
    if (aligner->ones_complement) {
      inputs.push_back(aligner->sign_lane ? input(*aligner->sign_lane) + ".negative" : "1'b0");
    }
    const AlignerLane& own = aligner->lanes[lane];
    return instance(form.is_twos ? twos_aligner_cell(*aligner, own, is_twos(lane))
                                 : aligner_cell(*aligner, own),
                    inputs);
  }
  if (const auto* sum = std::get_if<RunningSum>(&node.block)) {
    return instance(running_sum_cell(*sum),
                    {"resume_i", sum->start ? input(0) : "'0", "running_i"});
  }
  if (const auto* adder = std::get_if<Adder>(&node.block)) {
    std::vector<std::string> terms(adder->terms);
    for (int i = 0; i < adder->terms; ++i) terms[i] = input(i);
    return instance(
        is_twos(0) ? twos_adder_cell(*adder, form.is_twos, form.has_bare_zero) : adder_cell(*adder),
        {packed_lanes(terms)});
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
  return instantiate(lay_out(netlist));
}

std::vector<BlockInstances> instantiate(const Layout& layout) {
  const Netlist& netlist = layout.netlist;
  std::vector<BlockInstances> blocks;
  for (const Node& node : netlist.nodes) {
    BlockInstances block{node.name};
    if (const auto* aligner = std::get_if<Aligner>(&node.block)) {
      block.instances = max_exponent_instances(netlist, node, *aligner);
    }
    for (int lane = 0; lane < node.lanes; ++lane) {
      block.instances.push_back(lane_instance(layout, {static_cast<int>(blocks.size()), lane}));
    }
    for (const Tap tap : node.inputs) block.sources.push_back(tap.node);
    blocks.push_back(std::move(block));
  }
  blocks.push_back(encoder_instances(layout));
  return blocks;
}

std::string signal_name(const Netlist& netlist, Tap tap) {
  const Node& node = netlist.nodes[tap.node];
  if (node.lanes > 1) return concat(node.name, "_lane", tap.lane);
  // No keyword starts with one of these.
  for (const char* verb :
       {"decode", "convert", "multiply", "apply", "align", "add", "normalise", "round"}) {
    if (node.name.starts_with(verb)) return node.name;
  }
  return node.name + "_term";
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
  if (netlist.carried) {
    ports.push_back(bits_port("resume_i", 1));
    ports.push_back({"running_i", Carries::kTerm, netlist.type_of(*netlist.carried)});
  }
  return ports;
}

CellPort output_port(const Netlist& netlist) {
  return bits_port("d_o", netlist.encoder.format.bits());
}

std::vector<CellPort> output_ports(const Netlist& netlist) {
  std::vector<CellPort> ports{output_port(netlist)};
  if (netlist.carried)
    ports.push_back({"running_o", Carries::kTerm, netlist.type_of(*netlist.carried)});
  return ports;
}

void flatten_inputs(const BlockInputs& inputs, std::uint64_t* words) {
  for (const auto& codes : inputs.ports) words = std::copy(codes.begin(), codes.end(), words);
  std::copy(inputs.random.begin(), inputs.random.end(), words);
}

void flatten_inputs(const Netlist& netlist, const BlockInputs& inputs, std::uint64_t* words) {
  flatten_inputs(inputs, words);
  if (!netlist.carried) return;
  for (const auto& codes : inputs.ports) words += codes.size();
  words += inputs.random.size();
  const WireType& type = netlist.type_of(*netlist.carried);
  const Wide bits = inputs.running ? packed_term(type, *inputs.running) : Wide();
  *words++ = inputs.running ? 1 : 0;
  for (int i = 0; 64 * i < term_bits(type); ++i) words[i] = bits.limb(i);
}

Wide packed_term(const WireType& type, const Term<Wide>& term) {
  const int bits = exponent_bits(type);
  const std::uint64_t flags = static_cast<std::uint64_t>(term.kind) << 2 | (term.negative ? 2 : 0) |
                              (term.has_exponent ? 1 : 0);
  const std::uint64_t head =
      flags << bits | low_bits(static_cast<std::uint64_t>(term.exponent), bits);
  return shift_left(Wide(head), type.width()) + term.significand;
}

Term<Wide> unpacked_term(const WireType& type, const Wide& bits, bool is_twos) {
  if (is_twos) {
    WireType wider = type;
    ++wider.int_bits;
    Term<Wide> term = unpacked_term(wider, bits);
    if (term.negative && term.significand != 0) {
      term.significand = shift_left(Wide(1), wider.width()) - term.significand;
    }
    return term;
  }
  const int width = exponent_bits(type);
  const std::uint64_t head = low_word(shift_right(bits, type.width()));
  const std::uint64_t flags = head >> width;
  const int exponent =
      static_cast<int>(low_bits(head, width)) - (bit_at(head, width - 1) ? 1 << width : 0);
  return {static_cast<Kind>(flags >> 2), bit_at(flags, 1), bit_at(flags, 0), exponent,
          low_bits(bits, type.width())};
}

}  // namespace mmalab::rtl
