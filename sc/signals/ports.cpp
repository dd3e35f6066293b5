#include "sc/signals/ports.h"

#include "support/text.h"

namespace mmalab::sc {

void trace_value(sc_core::sc_trace_file* file, const ValueView& value, const std::string& name) {
  std::visit([&](const auto* pointer) { sc_trace(file, *pointer, name); }, value);
}

void sc_trace(sc_core::sc_trace_file* file, const PortBase& port, const std::string& name) {
  if (port.value_) {
    trace_value(file, *port.value_, name);
  } else {
    port.waiting_traces_.emplace_back(file, name);
  }
}

void PortBase::connect(const sc_core::sc_object& target) {
  auto& object = const_cast<sc_core::sc_object&>(target);
  if (auto* port = dynamic_cast<sc_core::sc_port_base*>(&object)) {
    sc_port_base::bind(*port);
    const auto* own = dynamic_cast<const PortBase*>(port);
    is_checked_outside_ = own != nullptr && own->width() == width();
  } else {
    sc_port_base::bind(dynamic_cast<sc_core::sc_interface&>(object));
  }
}

void PortBase::end_of_elaboration() {
  const ValueView value = value_.emplace(resolve());
  const int bound = width_of(value);
  if (bound != width() && !is_checked_outside_) {
    const std::string parts =
        lanes_.count == 1 ? "" : concat(" (", lanes_.count, " lanes of ", lanes_.bits, ")");
    sc::report_error(*this,
                     concat("the port has ", width(), " bits", parts, ", but its signal ",
                            dynamic_cast<sc_object&>(*get_interface()).name(), " has ", bound));
  }
  for (const auto& [file, trace_name] : waiting_traces_) trace_value(file, value, trace_name);
  waiting_traces_.clear();
}

}  // namespace mmalab::sc
