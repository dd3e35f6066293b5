// Adds blocks to a netlist, and derives each one's widths from the wires that it reads.
#pragma once

#include "model/netlist/netlist.h"

namespace mmalab {

using Bus = std::vector<Tap>;

class NetlistBuilder {
 public:
  const WireType& type_of(Tap tap) const { return netlist_.type_of(tap); }

  Bus decode(Decoder block, int lanes);
  // Lane i is x[i] * y[i].
  Bus multiply(const std::string& name, Multiplier block, const Bus& x, const Bus& y);
  // `block.lanes` has an entry for each input.
  Bus align(const std::string& name, Aligner block, const Bus& inputs);
  Tap add(const std::string& name, Adder block, const Bus& aligned);
  Bus round(const std::string& name, Rounder block, const Bus& inputs);
  Netlist finish(Encoder encoder, Tap result);

  // The F with which aligning `inputs` loses nothing.
  int exact_window(const Bus& inputs, std::optional<int> floor = {}) const;
  // The same for alignment to the exponent 0.
  int exact_fixed_window(const Bus& inputs) const;
  // The least F found safe for adding two terms with a sticky bit, so that `rounder` gives what it
  // would for their exact sum.
  int two_term_window(Tap x, Tap y, const Rounder& rounder) const;

 private:
  Bus append(Node node);

  Netlist netlist_;
};

}  // namespace mmalab
