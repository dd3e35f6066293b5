#include "sc/tops/unit_ports.h"

namespace mmalab::sc {

PortLanes::PortLanes(const Netlist& netlist)
    : random{netlist.random_inputs, netlist.random_bits},
      running{0},
      d{1, netlist.encoder.format.bits()} {
  for (int i = 0; i < kPorts; ++i) {
    const Node* node = netlist.decoder_of(static_cast<Port>(i));
    operands[i] = node != nullptr ? Lanes{node->lanes, std::get<Decoder>(node->block).format.bits()}
                                  : Lanes{0};
  }
  if (netlist.carried) running = {1, width_of(TermBits(netlist.type_of(*netlist.carried)))};
}

UnitPorts::UnitPorts(const PortLanes& lanes)
    : a_i("a_i", lanes[Port::kA]),
      b_i("b_i", lanes[Port::kB]),
      c_i("c_i", lanes[Port::kC]),
      scale_a_i("scale_a_i", lanes[Port::kScaleA]),
      scale_b_i("scale_b_i", lanes[Port::kScaleB]),
      random_i("random_i", lanes.random),
      resume_i("resume_i", {lanes.running.count, 1}),
      running_i("running_i", lanes.running),
      running_o("running_o", lanes.running),
      d_o("d_o", lanes.d) {}

VectorIn* UnitPorts::operand_i(Port port) {
  const std::array<VectorIn*, kPorts> ports{&a_i, &b_i, &c_i, scale_a_i ? &*scale_a_i : nullptr,
                                            scale_b_i ? &*scale_b_i : nullptr};
  return ports[static_cast<int>(port)];
}

BlockInputs UnitPorts::read_inputs(const Netlist& netlist) {
  const auto codes_on = [](const VectorIn& port) {
    return unpacked_codes(port.read(), port.lanes().bits);
  };
  BlockInputs inputs;
  for (int i = 0; i < kPorts; ++i) {
    if (const VectorIn* port = operand_i(static_cast<Port>(i))) inputs.ports[i] = codes_on(*port);
  }
  if (random_i) inputs.random = codes_on(*random_i);
  if (netlist.carried && codes_on(*resume_i).front() != 0) {
    const Bits running(running_i->read(), 0, running_i->width());
    inputs.running = to_term(unpacked(running, netlist.type_of(*netlist.carried)));
  }
  return inputs;
}

void pack_codes(std::span<const Code> codes, int bits, sc_dt::sc_bv_base& vector) {
  int low = 0;
  for (const Code code : codes) {
    Bits(bits, code).store(vector, low);
    low += bits;
  }
}

sc_dt::sc_bv_base packed_codes(std::span<const Code> codes, int bits) {
  sc_dt::sc_bv_base vector(static_cast<int>(codes.size()) * bits);
  pack_codes(codes, bits, vector);
  return vector;
}

std::vector<Code> unpacked_codes(const sc_dt::sc_bv_base& vector, int bits) {
  std::vector<Code> codes;
  for (int low = 0; low < vector.length(); low += bits) {
    codes.push_back(Bits(vector, low, bits).word());
  }
  return codes;
}

}  // namespace mmalab::sc
