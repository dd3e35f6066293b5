#include "sc/tops/unit_bench.h"

namespace mmalab::sc {

UnitBench::Outputs::Outputs(const Netlist& netlist, UnitPorts& module)
    : carried_type_(netlist.carried ? netlist.type_of(*netlist.carried) : WireType{}),
      d_(sc_core::sc_gen_unique_name("d"), module.d_o.width()),
      running_(sc_core::sc_gen_unique_name("carried"), width_of(TermBits(carried_type_))) {
  module.d_o(d_);
  if (module.running_o) module.running_o(running_);
}

Term<Wide> UnitBench::Outputs::carried() const {
  return to_term(unpacked({running_.read(), 0, running_.read().length()}, carried_type_));
}

UnitBench::Driver::Driver(const std::string& buffer_name, Lanes lanes)
    : lane_bits(lanes.bits), next(std::max(lanes.width(), 1)), buffer(buffer_name.c_str(), next) {}

void UnitBench::Driver::drive(std::span<const Code> codes) {
  if (codes.empty()) return;
  pack_codes(codes, lane_bits, next);
  buffer.write(next);
}

UnitBench::UnitBench(const sc_core::sc_module_name& module_name, const Netlist& netlist)
    : sc_module(module_name), lanes_(netlist), unit_("mma", netlist) {
  for (int i = 0; i < kPorts; ++i) {
    operands_.emplace_back(port_name(static_cast<Port>(i)), lanes_.operands[i]);
  }
  connect(unit_);
}

const UnitBench::Outputs& UnitBench::connect(UnitPorts& module) {
  for (int i = 0; i < kPorts; ++i) {
    if (VectorIn* port = module.operand_i(static_cast<Port>(i))) port->bind(operands_[i].buffer);
  }
  if (module.random_i) module.random_i(random_.buffer);
  if (module.resume_i) module.resume_i(resume_.buffer);
  if (module.running_i) module.running_i(running_.buffer);
  return outputs_.emplace_back(unit_.netlist(), module);
}

void UnitBench::drive(const BlockInputs& inputs) {
  for (int i = 0; i < kPorts; ++i) operands_[i].drive(inputs.ports[i]);
  random_.drive(inputs.random);

  const Netlist& netlist = unit_.netlist();
  if (!netlist.carried) return;
  resume_.drive(std::array<Code, 1>{inputs.running ? 1U : 0U});
  packed(from_term(inputs.running.value_or(Term<Wide>{}), netlist.type_of(*netlist.carried)))
      .store(running_.next, 0);
  running_.buffer.write(running_.next);
}

}  // namespace mmalab::sc
