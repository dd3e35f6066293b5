// Turns one block of a graph, whose inputs are known, into nodes of a netlist.
#pragma once

#include "model/netlist/builder.h"

namespace mmalab {

// One lane of a block's inputs.
struct GraphInput {
  std::optional<Tap> tap;  // nothing for the 0 that a sum may list
  std::size_t item = 0;    // its place in the block's list
};
using GraphInputs = std::vector<GraphInput>;

// Each call throws Error, with the reason, if the parameters do not suit the inputs.
class BlockExpansion {
 public:
  BlockExpansion(NetlistBuilder& builder, const Unit& unit, const GraphBlock& block)
      : builder_(builder), unit_(unit), block_(block) {}

  Taps decode(Port port, const Format& format, int lanes);
  Taps multiply(const std::string& name, Taps x, Taps y);
  // `reference` is the wire that `complement` names, if it names one.
  Taps align(const std::string& name, const GraphInputs& inputs, std::optional<Tap> reference);
  Tap add(const std::string& name, const GraphInputs& inputs);
  Taps round(const std::string& name, const Taps& inputs);
  Tap sum(const std::string& name, GraphInputs inputs, std::optional<Tap> reference);
  NanRule nan_rule(const Taps& watched) const;

 private:
  std::string word(std::string_view parameter, const std::string& otherwise) const;
  bool truth(std::string_view parameter, bool otherwise = false) const;
  // Nothing if the parameter is absent, or is a word.
  std::optional<int> number(std::string_view parameter, std::size_t item = 0) const;

  Aligner aligner_for(const GraphInputs& inputs, std::optional<Tap> reference) const;
  Rounder rounder() const;
  Tap one_sum(const std::string& name, const GraphInputs& inputs, std::optional<Tap> reference);
  void require_one_type(const Taps& inputs) const;

  NetlistBuilder& builder_;
  const Unit& unit_;
  const GraphBlock& block_;
};

// The wires of `inputs`, without a 0.
Taps taps_of(const GraphInputs& inputs);

}  // namespace mmalab
