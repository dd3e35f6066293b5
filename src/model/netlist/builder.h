// Adds blocks to a netlist, and derives each one's widths from the wires that it reads.
#pragma once

#include "model/netlist/netlist.h"

namespace mmalab {

using Taps = std::vector<Tap>;

class NetlistBuilder {
 public:
  NetlistBuilder() = default;
  explicit NetlistBuilder(Netlist start) : netlist_(std::move(start)) {}

  const Netlist& netlist() const { return netlist_; }
  const WireType& type_of(Tap tap) const { return netlist_.type_of(tap); }

  Taps decode(Decoder block, int lanes);
  // Lane i is x[i] * y[i].
  Taps multiply(const std::string& name, Multiplier block, const Taps& x, const Taps& y);
  // `block.lanes` has an entry for each input.
  Taps align(const std::string& name, Aligner block, const Taps& inputs);
  Tap add(const std::string& name, Adder block, const Taps& aligned);
  Taps round(const std::string& name, Rounder block, const Taps& inputs);
  Tap running_sum(const std::string& name, const WireType& carried, std::optional<Tap> start);
  Netlist finish(Encoder encoder, Tap result);

  // The F with which aligning `inputs` loses nothing.
  int exact_window(const Taps& inputs, std::optional<int> floor = {}) const;
  // The same for alignment to the exponent 0.
  int exact_fixed_window(const Taps& inputs) const;
  // The least F found safe for adding two terms with a sticky bit, so that `rounder` gives what it
  // would for their exact sum.
  int two_term_window(Tap x, Tap y, const Rounder& rounder) const;

 private:
  Taps append(Node node);

  Netlist netlist_;
};

}  // namespace mmalab
