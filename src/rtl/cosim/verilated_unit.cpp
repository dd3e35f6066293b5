#include "rtl/cosim/verilated_unit.h"

namespace mmalab::rtl {

VerilatedUnit::VerilatedUnit(const sc_core::sc_module_name& module_name, const Netlist& netlist,
                             std::unique_ptr<RtlModel> model)
    : sc_module(module_name),
      UnitPorts(sc::PortLanes(netlist)),
      netlist_(netlist),
      model_(std::move(model)) {
  SC_METHOD(update);
  for (const sc_object* child : get_child_objects()) {
    if (const auto* port = dynamic_cast<const sc::VectorIn*>(child)) sensitive << *port;
  }
  dont_initialize();
}

BlockInputs VerilatedUnit::read_inputs() {
  const auto codes_on = [](const sc::VectorIn& port) {
    return sc::unpacked_codes(port.read(), port.lanes().bits);
  };
  BlockInputs inputs;
  for (int i = 0; i < kPorts; ++i) {
    if (const sc::VectorIn* port = operand_i(static_cast<Port>(i)))
      inputs.ports[i] = codes_on(*port);
  }
  if (random_i) inputs.random = codes_on(*random_i);
  if (netlist_.carried && codes_on(*resume_i).front() != 0) {
    const sc::Bits running(running_i->read(), 0, running_i->width());
    inputs.running = to_term(unpacked(running, netlist_.type_of(*netlist_.carried)));
  }
  return inputs;
}

void VerilatedUnit::update() {
  try {
    d_o.write(sc::Bits(d_o.width(), model_->evaluate(read_inputs())));
    if (netlist_.carried) {
      running_o->write(
          packed(sc::from_term(model_->carried(), netlist_.type_of(*netlist_.carried))));
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

}  // namespace mmalab::rtl
