#include "sc/tops/hierarchy.h"

#include "sc/simulation.h"
#include "sc/tops/mma_unit.h"

namespace mmalab::sc {
namespace {

// Such as "x_i[11] y_i[11]". An array of ports is named once, as "17 x terms_i[39]".
class PortList {
 public:
  void add(std::string name, int width) {
    name.erase(name.find_last_not_of("0123456789") + 1);
    const std::string port = concat(name, "[", width, "]");
    if (ports_.empty() || ports_.back().first != port) ports_.emplace_back(port, 0);
    ++ports_.back().second;
  }

  std::string text() const {
    std::vector<std::string> words;
    words.reserve(ports_.size());
    for (const auto& [port, count] : ports_) {
      words.push_back(count == 1 ? port : concat(count, " x ", port));
    }
    return join(words);
  }

 private:
  std::vector<std::pair<std::string, int>> ports_;
};

std::string ports_text(const Module& module) {
  PortList inputs;
  PortList outputs;
  for (const sc_core::sc_object* child : module.get_child_objects()) {
    const std::string name = child->basename();
    const auto* port = dynamic_cast<const PortBase*>(child);
    const auto* signal = dynamic_cast<const SignalBase*>(child);
    if (port == nullptr && signal == nullptr) continue;
    const int width = port != nullptr ? port->width() : width_of(signal->view());
    if (name.find("_i") != std::string::npos) inputs.add(name, width);
    if (name.find("_o") != std::string::npos) outputs.add(name, width);
  }
  return concat(inputs.text(), outputs.text().empty() ? "" : " -> ", outputs.text());
}

std::string lines_of(const Module& module, std::size_t indent) {
  constexpr std::size_t kTypeColumn = 24;
  constexpr std::size_t kPortsColumn = 44;
  std::string text = std::string(indent, ' ') + module.basename();
  const auto add_cell = [&](std::size_t column, const std::string& cell) {
    if (cell.empty()) return;
    text.resize(std::max(column, text.size() + 1), ' ');
    text += cell;
  };
  add_cell(kTypeColumn, module.kind());
  add_cell(kPortsColumn, ports_text(module));
  text += "\n";
  for (const sc_core::sc_object* child : module.get_child_objects()) {
    if (const auto* inner = dynamic_cast<const Module*>(child))
      text += lines_of(*inner, indent + 2);
  }
  return text;
}

}  // namespace

std::string hierarchy_text(const Netlist& netlist) {
  const Simulation simulation;
  const Simulation::Scope scope(simulation);
  return lines_of(MmaUnit("mma", netlist), 0);
}

}  // namespace mmalab::sc
