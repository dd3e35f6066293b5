#include "sc/signals/module.h"

#include "support/text.h"

namespace mmalab::sc {
namespace {

class GenerateScope : public Module {
 public:
  GenerateScope(const sc_core::sc_module_name& module_name, const std::function<void()>& body)
      : Module(module_name) {
    body();
  }
};

std::string joined_path(const std::string& scope, const std::string& path) {
  return concat(scope, scope.empty() || path.empty() ? "" : ".", path);
}

}  // namespace

Module::Module(const sc_core::sc_module_name& module_name) : sc_module(module_name) {
  const auto* parent = dynamic_cast<const Module*>(get_parent_object());
  sequencer_ = parent != nullptr ? parent->sequencer_ : &make<Sequencer>("u_sequencer");
}

// Children go before their scopes.
Module::~Module() {
  while (!instances_.empty()) instances_.pop_back();
}

void Module::generate(const std::string& scope_name, const std::function<void()>& body) {
  make<GenerateScope>(scope_name, body);
}

Sequencer::Process& Module::latest_process() {
  dont_initialize();
  return sequencer_->add(sc_core::sc_get_current_process_handle());
}

void Module::list_nets(std::vector<Net>& list) const {
  for (const sc_object* child : get_child_objects()) {
    const auto* signal = dynamic_cast<const SignalBase*>(child);
    if (signal == nullptr) continue;
    std::string path = child->basename();
    if (path.ends_with("_o")) path.resize(path.size() - 2);
    list.push_back({path == "term" ? "" : path, signal->view()});
  }
}

std::vector<Net> Module::nets() const {
  std::vector<Net> list;
  list_nets(list);
  for (const sc_object* child : get_child_objects()) {
    const auto* module = dynamic_cast<const Module*>(child);
    if (module == nullptr) continue;
    for (const Net& net : module->nets()) {
      list.push_back({joined_path(module->basename(), net.path), net.value});
    }
  }
  return list;
}

void Module::trace(sc_core::sc_trace_file* file) const {
  sc_trace(file, *this, name());
}

void sc_trace(sc_core::sc_trace_file* file, const Module& module, const std::string& name) {
  for (const sc_core::sc_object* child : module.get_child_objects()) {
    const auto* port = dynamic_cast<const PortBase*>(child);
    if (port != nullptr) sc_trace(file, *port, joined_path(name, port->basename()));
  }
  for (const Net& net : module.nets()) trace_value(file, net.value, joined_path(name, net.path));
}

}  // namespace mmalab::sc
