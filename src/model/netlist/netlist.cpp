#include "model/netlist/netlist.h"

namespace mmalab {

const Node* Netlist::decoder_of(Port port) const {
  for (const Node& node : nodes) {
    const auto* decoder = std::get_if<Decoder>(&node.block);
    if (decoder != nullptr && decoder->port == port) return &node;
  }
  return nullptr;
}

int Netlist::widest_wire() const {
  int widest = 0;
  for (const Node& node : nodes) widest = std::max(widest, node.type.width());
  return widest;
}

bool Netlist::fits_machine_word() const {
  constexpr int kWordBits = 64;
  for (const Node& node : nodes) {
    // An adder that wraps still forms the whole sum first, and its modulus has a bit more.
    const auto* adder = std::get_if<Adder>(&node.block);
    if (adder != nullptr && adder->input.width() + adder->full_carry_bits() >= kWordBits) {
      return false;
    }
  }
  return widest_wire() <= kWordBits;
}

std::string port_name(Port port) {
  static constexpr std::array<const char*, kPorts> kNames{"a", "b", "c", "scale_a", "scale_b"};
  return kNames[static_cast<int>(port)];
}

}  // namespace mmalab
