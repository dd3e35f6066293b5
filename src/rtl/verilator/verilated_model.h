// SystemVerilog, verilated into a shared library on first use, cached, and loaded into the program.
#pragma once

#include <cstdint>
#include <memory>

#include "rtl/tools/sources.h"

namespace mmalab::rtl {

// The top module of every model has two arrays of 64-bit words, inputs_i and outputs_o, so that one
// piece of C++ serves them all. `body` connects a design to them.
struct Harness {
  int inputs = 0;
  int outputs = 0;
  std::string body;
  std::string hint;           // ends the message if the design's ports do not fit
  bool is_inspected = false;  // for inner_signals(), at the price of a slower model

  // Puts `bits` bits of a signal, from bit `low` up, on as many new output words as they need.
  void show(const std::string& signal, int low, int bits);
};

// A signal, or one element of an unpacked array, inside a running model.
struct InnerSignal {
  std::string name;  // such as "u_tree.g_node_3.sum"
  int bits = 0;
  const unsigned char* bytes = nullptr;  // its present value, lowest first
};

class VerilatedModel {
 public:
  // Throws Error for a missing tool, for sources that do not compile, and for ports that do not
  // fit.
  VerilatedModel(Sources sources, const Harness& harness);

  std::uint64_t* inputs() const { return inputs_; }
  const std::uint64_t* outputs() const { return outputs_; }
  // Lets the model settle. Throws Error if it stops itself, or never settles.
  void evaluate();
  // Those below one of the harness's instances. The harness must be an inspected one.
  std::vector<InnerSignal> inner_signals(const std::string& instance) const;

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  void* library_ = nullptr;
  Handle simulation_{nullptr, nullptr};
  const char* (*evaluate_)(void*) = nullptr;
  std::uint64_t* inputs_ = nullptr;
  const std::uint64_t* outputs_ = nullptr;
};

}  // namespace mmalab::rtl
