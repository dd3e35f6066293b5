// Ports of a stated width. It is known only at run time, so where sc_in<sc_bv<W>> would not
// compile, these report an error at the end of elaboration.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "sc/signals/signal.h"

namespace mmalab::sc {

// So many codes side by side, with lane 0 in the lowest bits.
struct Lanes {
  int count = 1;
  int bits = 1;

  int width() const { return count * bits; }
};

class PortBase : public sc_core::sc_port<sc_core::sc_interface> {
 public:
  int width() const { return lanes_.width(); }
  const Lanes& lanes() const { return lanes_; }

  // Before or after binding, as with sc_in.
  friend void sc_trace(sc_core::sc_trace_file* file, const PortBase& port, const std::string& name);

 protected:
  PortBase(const char* port_name, Lanes port_lanes) : sc_port(port_name), lanes_(port_lanes) {}

  // `target` is a channel, or a port of an enclosing module.
  void connect(const sc_core::sc_object& target);
  // Finds the value in the bound channel.
  virtual ValueView resolve() = 0;

 private:
  void end_of_elaboration() override;

  Lanes lanes_;
  bool is_checked_outside_ = false;  // by an enclosing port, whose name says more
  std::optional<ValueView> value_;
  mutable std::vector<std::pair<sc_core::sc_trace_file*, std::string>> waiting_traces_;
};

template <typename T>
class Input;

// What an Input<T> can be bound to: a signal, a port of an enclosing module, or a field of either.
template <typename T>
struct Source {
  const sc_core::sc_object* object;
  std::function<const T*()> locate;  // once binding is complete
  int width = 0;                     // known beforehand only for the model's own

  Source(const Signal<T>& signal)
      : object(&signal), locate([&signal] { return &signal.read(); }), width(width_of(*locate())) {}
  Source(const Input<T>& port)
      : object(&port), locate([&port] { return port.locate(); }), width(port.width()) {}
  // Such as sc_signal<sc_bv<256>> or sc_in<sc_bv<256>>, for an Input<sc_bv_base>.
  template <typename Channel>
  requires std::derived_from<Channel, sc_core::sc_object> && requires(const Channel& channel) {
    { &channel.read() } -> std::convertible_to<const T*>;
  }
  Source(const Channel& channel)
      : object(&channel), locate([&channel] { return &channel.read(); }) {}
  // Such as {term_i, &TermBits::significand}.
  template <typename Carrier>
  Source(const Carrier& carrier, T TermBits::*field)
      : object(&carrier),
        locate([whole = Source<TermBits>(carrier), field] { return &(whole.locate()->*field); }),
        width(width_of(carrier.shape().*field)) {}
};

template <typename T>
class Input final : public PortBase {
 public:
  // `shape` is a width, or a term's WireType.
  template <typename Shape = int>
  explicit Input(const char* port_name, const Shape& shape = 0)
      : PortBase(port_name, {1, width_of(T(shape))}), shape_(shape) {}
  Input(const char* port_name, Lanes port_lanes)
      : PortBase(port_name, port_lanes), shape_(port_lanes.width()) {}

  template <typename... Target>
  void bind(const Target&... target) {
    const Source<T> source(target...);
    connect(*source.object);
    locate_ = source.locate;
  }
  template <typename... Target>
  void operator()(const Target&... target) {
    bind(target...);
  }

  const T& read() const { return *current_; }
  const T& shape() const { return shape_; }
  const T* locate() const { return locate_(); }

 private:
  ValueView resolve() override { return current_ = locate(); }

  const T* current_ = &shape_;
  T shape_;
  std::function<const T*()> locate_;
};

using VectorIn = Input<sc_dt::sc_bv_base>;

// Binds to a signal or an enclosing output port, of sc_bv<W> or sc_bv_base.
class VectorOut final : public PortBase {
 public:
  VectorOut(const char* port_name, Lanes port_lanes)
      : PortBase(port_name, port_lanes), next_(port_lanes.width()) {}

  template <typename Channel>
  void bind(Channel& channel) {
    connect(channel);
    locate_ = [&channel] { return &channel.read(); };
    write_ = [&channel](const sc_dt::sc_bv_base& vector) { channel.write(vector); };
  }
  template <typename Channel>
  void operator()(Channel& channel) {
    bind(channel);
  }

  const sc_dt::sc_bv_base& read() const { return *locate_(); }
  void write(const sc_dt::sc_bv_base& vector) { write_(vector); }
  void write(const Bits& bits) {
    bits.store(next_, 0);
    write_(next_);
  }

 private:
  ValueView resolve() override { return locate_(); }

  sc_dt::sc_bv_base next_;
  std::function<const sc_dt::sc_bv_base*()> locate_;
  std::function<void(const sc_dt::sc_bv_base&)> write_;
};

// A port that only some units have. Where it has no lanes it does not exist, needs no signal, and
// reports an error if given one.
template <typename PortType>
class OptionalPort {
 public:
  OptionalPort(const char* port_name, Lanes lanes)
      : owner_(*sc_core::sc_get_curr_simcontext()->active_object()), name_(port_name) {
    if (lanes.count > 0) port_.emplace(port_name, lanes);
  }

  explicit operator bool() const { return port_.has_value(); }
  PortType& operator*() { return const_cast<PortType&>(*std::as_const(*this)); }
  const PortType& operator*() const {
    if (!port_) report_error(owner_, std::string("this unit has no port ") + name_);
    return port_.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  }
  PortType* operator->() { return &**this; }

  template <typename Channel>
  void bind(Channel& channel) {
    (**this).bind(channel);
  }
  template <typename Channel>
  void operator()(Channel& channel) {
    bind(channel);
  }

  friend void sc_trace(sc_core::sc_trace_file* file, const OptionalPort& port,
                       const std::string& name) {
    sc_trace(file, *port, name);
  }

 private:
  const sc_core::sc_object& owner_;
  const char* name_;
  std::optional<PortType> port_;
};

void trace_value(sc_core::sc_trace_file* file, const ValueView& value, const std::string& name);

}  // namespace mmalab::sc
