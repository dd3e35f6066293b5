// The base of the model's modules. All are combinational, and written like this:
//
//   MmaAdderNode::MmaAdderNode(...) : Module(name), x_i("x_i", 28), ..., sum_o("sum_o", 29) {
//     SC_METHOD(add);
//     reads(x_i, y_i);
//     drives(sum_o);
//   }
//
// reads() and drives() stand for `sensitive <<`; sequencer.h says why. Any module may be used on
// its own: the outermost holds the sequencer.
#pragma once

#include <deque>
#include <memory>
#include <ranges>

#include "sc/signals/ports.h"
#include "sc/signals/sequencer.h"

namespace mmalab::sc {

// A value for waveforms: a signal, or a variable inside one process.
struct Net {
  std::string path;  // such as "multiply.lane3.u_array.row7"; an output's name lacks its _o
  ValueView value;
};

class Module : public sc_core::sc_module {
 public:
  ~Module() override;

  // Of this module and all below it. A term_o has the path of its module.
  std::vector<Net> nets() const;
  // The module's type, such as "MmaAlign", or "generate" for a mere scope.
  const char* kind() const override { return "generate"; }
  // sc_trace(file, *this, name())
  void trace(sc_core::sc_trace_file* file) const override;

 protected:
  explicit Module(const sc_core::sc_module_name& module_name);

  // The inputs and outputs of the latest SC_METHOD: ports, signals, or arrays of them.
  template <typename... Objects>
  void reads(const Objects&... inputs) {
    (append(latest_process().reads, inputs), ...);
  }
  template <typename... Objects>
  void drives(const Objects&... outputs) {
    (append(latest_process().drives, outputs), ...);
  }

  // An instance whose existence depends on parameters. It lives as long as this module.
  template <typename Instance, typename... Parameters>
  Instance& make(const std::string& instance_name, const Parameters&... parameters) {
    const std::size_t slot = instances_.size();
    instances_.emplace_back();
    auto* instance = new Instance(instance_name.c_str(), parameters...);
    instances_[slot].reset(instance);
    return *instance;
  }
  // A named scope around the instances that `body` makes, like a generate block.
  void generate(const std::string& scope_name, const std::function<void()>& body);

  // This module's own nets. Unless overridden, they are its signals.
  virtual void list_nets(std::vector<Net>& list) const;

 private:
  using ObjectList = std::vector<const sc_core::sc_object*>;

  static void append(ObjectList& list, const sc_core::sc_object& object) {
    list.push_back(&object);
  }
  template <typename Object>
  static void append(ObjectList& list, const std::optional<Object>& object) {
    if (object) append(list, *object);
  }
  static void append(ObjectList& list, const std::ranges::range auto& objects) {
    for (const auto& object : objects) append(list, object);
  }

  Sequencer::Process& latest_process();

  Sequencer* sequencer_;
  std::vector<std::unique_ptr<sc_core::sc_module>> instances_;
};

// The module's ports, and every net below it, into a trace file of the caller's.
void sc_trace(sc_core::sc_trace_file* file, const Module& module, const std::string& name);

// NAME0, NAME1 and so on. A deque never moves its elements, and ports and signals cannot move.
template <typename Object, typename Shape>
std::deque<Object> array_of(const std::string& name, int count, const Shape& shape) {
  std::deque<Object> objects;
  for (int i = 0; i < count; ++i) objects.emplace_back((name + std::to_string(i)).c_str(), shape);
  return objects;
}

}  // namespace mmalab::sc
