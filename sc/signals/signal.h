// An sc_signal of a stated width. A module's outputs are such signals, which its readers bind to.
#pragma once

#include <sstream>
#include <variant>

#include "sc/signals/term_bits.h"

namespace mmalab::sc {

// The message type of every report.
inline constexpr const char* kReportType = "mmalab";
// SC_REPORT_ERROR, with the object's full name in front.
void report_error(const sc_core::sc_object& object, const std::string& message);

// What a signal or a port can carry. An exponent's flag does not count.
inline int width_of(bool /*flag*/) {
  return 1;
}
inline int width_of(const Bits& bits) {
  return bits.width();
}
inline int width_of(const Exponent& exponent) {
  return exponent.width;
}
inline int width_of(const TermBits& term) {
  return 4 + term.exponent.width + term.significand.width();
}
inline int width_of(const sc_dt::sc_bv_base& vector) {
  return vector.length();
}

// Where a signal's or a net's present value is kept.
using ValueView = std::variant<const bool*, const Bits*, const Exponent*, const TermBits*,
                               const sc_dt::sc_bv_base*>;

inline int width_of(const ValueView& value) {
  return std::visit([](const auto* pointer) { return width_of(*pointer); }, value);
}

class SignalBase {
 public:
  virtual ValueView view() const = 0;

 protected:
  ~SignalBase() = default;
};

// The sequencer makes sure of a single driver once, so the kernel need not on every write.
template <typename T>
class Signal final : public sc_core::sc_signal<T, sc_core::SC_UNCHECKED_WRITERS>,
                     public SignalBase {
 public:
  // `shape` is a width, or a term's WireType.
  template <typename Shape = int>
  explicit Signal(const char* signal_name, const Shape& shape = 0)
      : sc_core::sc_signal<T, sc_core::SC_UNCHECKED_WRITERS>(signal_name, T(shape)) {}

  // A value that does not fit is an error: a module that means to drop bits must say so.
  void write(const T& value) override {
    if constexpr (requires { this->m_new_val.load(value); }) {
      if (!this->m_new_val.load(value)) report_misfit(value);
    } else {
      this->m_new_val = value;
    }
    this->request_update();
  }

  const T& shape() const { return this->read(); }
  ValueView view() const override { return &this->read(); }

 private:
  [[gnu::cold, gnu::noinline]] void report_misfit(const T& value) const {
    std::ostringstream message;
    message << "the value " << value << " does not fit this signal of " << width_of(shape())
            << " bits";
    report_error(*this, message.str());
  }
};

}  // namespace mmalab::sc
