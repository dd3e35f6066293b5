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

void VerilatedUnit::update() {
  try {
    d_o.write(sc::Bits(d_o.width(), model_->evaluate(read_inputs(netlist_))));
    if (netlist_.carried) {
      running_o->write(
          packed(sc::from_term(model_->carried(), netlist_.type_of(*netlist_.carried))));
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

}  // namespace mmalab::rtl
